"""Each peer's ways of scoring a model. The table gets the fastest way that gives the right answers."""

import ctypes
import json
import os
import pickle
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from kernel_cache import Model, cached, this_cpu
from kernel_models import Rows
from numpy.typing import DTypeLike, NDArray

CLANG = os.environ.get("WINDROW_CLANG", "clang")
COMPILE = ["-O3", "-march=native", "-fPIC"]
ANY_BATCH = range(1, 1 << 30)

# A pass scores all its rows, and returns the CPU nanoseconds that it took and the answers.
Pass = Callable[[], tuple[float, NDArray[Any]]]


class NotLoaded(Exception):
    """Says why a peer cannot score a model."""


@dataclass
class Way:
    name: str
    prepare: Callable[[Rows, int], Pass]  # takes the rows and the batch size; is not timed
    from_python: bool = False
    batches: range = ANY_BATCH


class Work(ctypes.Structure):
    _fields_ = [("rows", ctypes.c_void_p), ("answers", ctypes.c_void_p)] + [
        (name, ctypes.c_int64) for name in ("count", "batch", "features", "outputs")
    ]


def compile_library(folder: Path, source: Path, compiler: str = CLANG) -> None:
    subprocess.run([compiler, *COMPILE, "-shared", "-o", folder / "code.so", source], check=True)


@cache
def loops() -> ctypes.CDLL:
    source = Path(__file__).with_name("kernel_calls.c")
    return ctypes.CDLL(
        str(
            cached(
                "calls", [source.read_bytes(), this_cpu()], lambda to: compile_library(to, source)
            )
            / "code.so"
        )
    )


def from_c(
    loop: str, arguments: Sequence[object], width: DTypeLike, outputs: int, rows: Rows, batch: int
) -> Pass:
    """Returns a pass through one of the loops in kernel_calls.c."""
    inputs, answers = (
        np.ascontiguousarray(rows, dtype=width),
        np.zeros((len(rows), outputs), dtype=width),
    )

    def run() -> tuple[float, NDArray[Any]]:
        work = Work(
            inputs.ctypes.data, answers.ctypes.data, len(rows), batch, rows.shape[1], outputs
        )
        call = partial(getattr(loops(), loop), ctypes.byref(work), *arguments)
        start = time.process_time_ns()
        failure = call()
        spent = time.process_time_ns() - start
        if failure:
            raise RuntimeError(f"{loop} returned {failure}")
        return spent, answers

    return run


def from_python(
    name: str, predict: Callable[[Any], Any], arrange: Callable[[Rows], Any] = np.ascontiguousarray
) -> Way:
    def prepare(rows: Rows, batch: int) -> Pass:
        batches = [arrange(part) for part in np.split(rows, len(rows) // batch)]

        def run() -> tuple[float, NDArray[Any]]:
            start = time.process_time_ns()
            answers = list(map(predict, batches))
            return time.process_time_ns() - start, np.concatenate(
                [np.reshape(a, (batch, -1)) for a in answers]
            )

        return run

    return Way(name, prepare, from_python=True)


def xgboost(model: Model) -> Iterator[Way]:
    core = import_module("xgboost.core")
    settings = {
        "type": 0,
        "training": False,
        "iteration_begin": 0,
        "iteration_end": 0,
        "strict_shape": False,
    }
    config, proxy = (
        json.dumps(settings | {"missing": np.nan, "cache_id": 0}).encode(),
        core._ProxyDMatrix(),
    )

    def prepare(order: Any, rows: Rows, batch: int) -> Pass:
        batches = [np.array(part, order=order) for part in np.split(rows, len(rows) // batch)]
        arrays = (ctypes.c_char_p * len(batches))(
            *(json.dumps(part.__array_interface__).encode() for part in batches)
        )
        vars(arrays)["owners"] = batches
        arguments = [
            core._LIB.XGBoosterPredictFromDense,
            model.origin.handle,
            proxy.handle,
            config,
            arrays,
        ]
        return from_c("xgboost", arguments, np.float32, model.want.shape[1], rows, batch)

    yield Way("by row", partial(prepare, "C"))
    yield Way("by column", partial(prepare, "F"), batches=ANY_BATCH[1:])


def lightgbm(model: Model) -> Iterator[Way]:
    library = import_module("lightgbm.basic")._LIB
    booster, outputs = model.origin._handle, model.want.shape[1]
    yield Way(
        "matrix",
        partial(
            from_c, "lightgbm", [library.LGBM_BoosterPredictForMat, booster], np.float64, outputs
        ),
    )
    config, predictions, all_rounds, float64 = ctypes.c_void_p(), 0, -1, 1
    if library.LGBM_BoosterPredictForMatSingleRowFastInit(
        booster,
        predictions,
        0,
        all_rounds,
        float64,
        model.rows.shape[1],
        b"num_threads=1",
        ctypes.byref(config),
    ):
        raise RuntimeError("LightGBM refused its single-row settings")
    arguments = [library.LGBM_BoosterPredictForMatSingleRowFast, config]
    yield Way(
        "single rows",
        partial(from_c, "lightgbm_rows", arguments, np.float64, outputs),
        batches=range(1, 65),
    )


CATBOOST_ENTRY = """
#include <cmath>
extern "C" double predict(const float *row, long features) {
  static std::vector<float> values;
  values.assign(row, row + features);
  return 1 / (1 + std::exp(-ApplyCatboostModel(values)));
}
"""


def catboost(model: Model) -> Iterator[Way]:
    from catboost import Pool

    def export(folder: Path) -> None:
        source = folder / "model.cpp"
        model.origin.save_model(str(source), format="cpp")
        source.write_text(source.read_text() + CATBOOST_ENTRY)
        compile_library(folder, source, "c++")

    code = ctypes.CDLL(str(model.derived("cpp", (COMPILE, CATBOOST_ENTRY), export) / "code.so"))
    yield Way("exported C++", partial(from_c, "catboost_rows", [code.predict], np.float32, 1))
    # This is what predict_proba calls once it has checked its arguments.
    predict = model.origin._object._base_predict
    yield from_python(
        "pool",
        lambda pool: predict(pool, "Probability", 0, 0, 1, False, "CPU"),
        lambda rows: Pool(np.asfortranarray(rows), thread_count=1),
    )


def scikit_learn(model: Model) -> Iterator[Way]:
    # The trees are called directly, as predict_proba spends milliseconds on checks and joblib.
    trees = [estimator.tree_ for estimator in model.origin.estimators_]
    yield from_python("trees", lambda rows: sum(tree.predict(rows) for tree in trees) / len(trees))


def origin(model: Model) -> Iterator[Way]:
    libraries = {
        "XGBoost": xgboost,
        "LightGBM": lightgbm,
        "CatBoost": catboost,
        "scikit-learn": scikit_learn,
    }
    return libraries[model.recipe.library](model)


def treelite_model(model: Model) -> Any:
    import treelite

    match model.recipe.library:
        case "XGBoost":
            return treelite.frontend.load_xgboost_model(model.file)
        case "LightGBM":
            return treelite.frontend.load_lightgbm_model(model.file)
    return treelite.sklearn.import_model(model.origin)


def tl2cgen(model: Model) -> Iterator[Way]:
    if model.recipe.library == "CatBoost":
        raise NotLoaded("has no reader for CatBoost")

    def build(quantize: int, folder: Path) -> None:
        import tl2cgen

        trees, counts = treelite_model(model), folder / "branches.json"
        rows = tl2cgen.DMatrix(model.rows.astype(trees.input_type), dtype=trees.input_type)
        tl2cgen.annotate_branch(trees, rows, path=counts, nthread=1)
        # Compile time grows faster than a file's length.
        settings = {
            "quantize": quantize,
            "annotate_in": str(counts),
            "parallel_comp": min(trees.num_tree, 100),
        }
        tl2cgen.export_lib(
            trees, CLANG, folder / "code.so", settings, nthread=1, options=list(COMPILE)
        )

    # Quantizing saves a quarter of the time where thresholds are float64, and costs a twentieth for XGBoost's float32.
    name, quantize = ("plain", 0) if model.recipe.library == "XGBoost" else ("quantized", 1)
    code = ctypes.CDLL(
        str(model.derived(f"tl2cgen-{name}", COMPILE, partial(build, quantize)) / "code.so")
    )
    code.get_threshold_type.restype = ctypes.c_char_p
    width, outputs = code.get_threshold_type().decode(), ctypes.c_int32()
    code.get_num_class(ctypes.byref(outputs))
    yield Way(name, partial(from_c, f"tl2cgen_{width}", [code.predict], width, outputs.value))


def lleaves(model: Model) -> Iterator[Way]:
    if model.recipe.library != "LightGBM":
        raise NotLoaded("reads only LightGBM")
    import lleaves

    # Its manual advises smaller blocks for deep trees. These hold as many leaves as its default of 34 trees of 31.
    block, compiled = 34 * 31 // model.origin.params["num_leaves"], lleaves.Model(model.file)

    def load(into: Any, folder: Path) -> None:
        into.compile(folder / "code.o", fblocksize=block, fcodemodel="small")

    load(
        compiled,
        model.derived(f"lleaves-{block}", "small", partial(load, lleaves.Model(model.file))),
    )
    # The code is freed with compiled, which lives until the next way is asked for.
    yield Way(
        "compiled",
        partial(from_c, "lleaves", [compiled._c_entry_func], np.float64, model.want.shape[1]),
    )


def onnx_runtime(model: Model) -> Iterator[Way]:
    import onnxruntime

    def convert(folder: Path) -> None:
        import onnx
        import onnxmltools
        from onnxmltools.convert.common.data_types import FloatTensorType

        path, inputs = folder / "model.onnx", [("X", FloatTensorType([None, model.rows.shape[1]]))]
        match model.recipe.library:
            case "XGBoost":
                graph = onnxmltools.convert_xgboost(model.origin, initial_types=inputs)
            case "LightGBM":
                graph = onnxmltools.convert_lightgbm(
                    model.origin, initial_types=inputs, zipmap=False
                )
            case "CatBoost":
                model.origin.save_model(str(path), format="onnx")
                graph = onnx.load(path)
                # ZipMap would make a dictionary for every row.
                tensor = graph.graph.node.pop().input[0]
                graph.graph.output[1].CopyFrom(
                    onnx.helper.make_tensor_value_info(tensor, onnx.TensorProto.FLOAT, None)
                )
            case _:
                graph = onnx.load(model.file)
        onnx.save(graph, path)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = (
        3  # converters declare a batch of 1 for the labels, which warns on every call
    )
    session = onnxruntime.InferenceSession(
        model.derived("onnx", None, convert) / "model.onnx", options
    )
    source, wanted = session.get_inputs()[0].name, [session.get_outputs()[1].name]
    run = session._sess.run  # without the wrapper's checks
    yield from_python(
        "run",
        lambda feed: run(wanted, feed, None)[0],
        lambda rows: {source: np.ascontiguousarray(rows)},
    )


def onedal(model: Model) -> Iterator[Way]:
    if model.recipe.library == "LightGBM" and "\ncat_threshold=" in model.file.read_text():
        raise NotLoaded("has no categorical splits")
    import daal4py

    def convert(folder: Path) -> None:
        source = treelite_model(model) if model.recipe.library == "scikit-learn" else model.origin
        (folder / "model.pickle").write_bytes(pickle.dumps(daal4py.mb.convert_model(source)))

    daal4py.daalinit(1)
    converted = pickle.loads((model.derived("onedal", None, convert) / "model.pickle").read_bytes())
    trees = converted.daal_model_

    def predict(rows: Rows) -> Any:
        if converted.is_regressor_:  # as a forest's mean of probabilities is
            return daal4py.gbt_regression_prediction(fptype="float").compute(rows, trees).prediction
        algorithm = daal4py.gbt_classification_prediction(
            converted.n_classes_, fptype="float", resultsToEvaluate="computeClassProbabilities"
        )
        return algorithm.compute(rows, trees).probabilities

    yield from_python("compute", predict)


def ydf(model: Model) -> Iterator[Way]:
    if model.recipe.library != "scikit-learn":
        raise NotLoaded("imports only from scikit-learn")
    import ydf

    ydf.verbose(0)
    forest = ydf.load_model(
        str(model.derived("ydf", None, lambda to: ydf.from_sklearn(model.origin).save(str(to))))
    )

    def prepare(rows: Rows, batch: int) -> Pass:
        columns = {"features": rows}
        answers = forest.predict(columns, num_threads=1)

        def run() -> tuple[float, NDArray[Any]]:
            # Its own benchmark calls the engine from C++, by the wall clock. Time spent off the core is taken out.
            cpu, wall = time.process_time(), time.perf_counter()
            result = forest.benchmark(columns, 0.05, 0.01, batch, num_threads=1)
            on_core = (time.process_time() - cpu) / (time.perf_counter() - wall)
            return result.duration_per_example * 1e9 * len(rows) * on_core, answers

        return run

    yield Way("engine", prepare)


def leaves(model: Model) -> Iterator[Way]:
    if model.recipe.library == "XGBoost":
        raise NotLoaded("reads only a format that XGBoost no longer writes")
    if model.recipe.library != "LightGBM":
        raise NotLoaded("has no reader for this kind")
    module = Path(__file__).parents[1] / "leaves"
    sources = [(module / name).read_bytes() for name in ("main.go", "go.mod")]
    folder = cached(
        "leaves",
        sources,
        lambda to: subprocess.run(["go", "build", "-C", module, "-o", to], check=True),
    )

    def run(rows: Rows, batch: int) -> tuple[float, NDArray[Any]]:
        command = [str(folder / "leaves"), str(model.file), str(batch)]
        result = np.frombuffer(
            subprocess.check_output(command, input=rows.astype("<f8").tobytes()), "<f8"
        )
        return result[0], result[1:]

    yield Way("dense", lambda rows, batch: partial(run, rows, batch))


PEERS = {
    "origin": origin,
    "TL2cgen": tl2cgen,
    "lleaves": lleaves,
    "ONNX Runtime": onnx_runtime,
    "oneDAL": onedal,
    "YDF": ydf,
    "leaves": leaves,
}
