"""The ONNX cases of generate.py: converted models and hand-made graphs, judged by ONNX Runtime."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import catboost
import lightgbm as lgb
import numpy as np
import onnx
import onnxmltools
import onnxruntime
import skl2onnx
import xgboost as xgb
from onnx import TensorProto, helper, numpy_helper
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import compose, ensemble, pipeline, preprocessing, tree
from synthetic import Column, Recipe, Trained

OPSETS = {"": 17, "ai.onnx.ml": 3}
FEATURES = [Column("f0"), Column("f1"), Column("f2"), Column("f3", codes=12)]
MODES = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]
SPLITS = [0.0, 1.0, 2.0, 0.5, -0.25, float("inf"), float("-inf")]

# A maker takes the training frame, its labels and the number of trees, and returns a ModelProto.
Maker = Callable[[Any, Any, int], Any]


def sklearn(kind: Any, names: Any = None, options: Any = None, **params: Any) -> Maker:
    def make(frame: Any, labels: Any, rounds: int) -> Any:
        model = kind(random_state=0, **params)
        for key in {"n_estimators", "max_iter"} & set(model.get_params()):
            model.set_params(**{key: rounds})
        rows = frame.to_numpy("f")
        if "Gradient" in kind.__name__ and "Hist" not in kind.__name__:
            rows = np.nan_to_num(rows)
        if "Classifier" in kind.__name__:
            labels = np.array(names or range(3))[labels.astype(int)]
        model.fit(rows, labels)
        return skl2onnx.to_onnx(model, rows[:1], target_opset=OPSETS, options=options)

    return make


def in_pipeline(first: Any) -> Maker:
    def make(frame: Any, labels: Any, rounds: int) -> Any:
        forest = ensemble.RandomForestRegressor(rounds, max_depth=3, random_state=0)
        model = pipeline.make_pipeline(compose.make_column_transformer(first), forest)
        rows = frame.astype("f")
        return skl2onnx.to_onnx(model.fit(rows, labels), rows[:1], target_opset=OPSETS)

    return make


def boosted(kind: Any, split: int | None = None, **params: Any) -> Maker:
    def make(frame: Any, labels: Any, rounds: int) -> Any:
        rows, types = frame.to_numpy("f"), [("x", FloatTensorType([None, frame.shape[1]]))]
        labels = labels.astype(int) if "Classifier" in kind.__name__ else labels
        model = kind(n_estimators=rounds, max_depth=3, n_jobs=1, **params)
        if "XGB" in kind.__name__:
            return onnxmltools.convert_xgboost(model.fit(rows, labels), initial_types=types)
        model.set_params(verbose=-1, min_data_per_group=5).fit(
            rows, labels, categorical_feature=[3]
        )
        return onnxmltools.convert_lightgbm(model, initial_types=types, split=split)

    return make


def from_catboost(frame: Any, labels: Any, rounds: int, path: Path, loss: str) -> Any:
    params = {"iterations": rounds, "depth": 3, "verbose": 0, "allow_writing_files": False}
    model = catboost.CatBoost(
        {**params, "loss_function": loss, "boost_from_average": loss == "RMSE"}
    )
    model.fit(frame.to_numpy(), labels if loss == "RMSE" else labels.astype(int))
    model.save_model(str(path), format="onnx")
    return onnx.load(path)


def by_hand(op: str, opset: int, element: int, **attributes: Any) -> Any:
    graph = helper.make_graph(
        [helper.make_node(op, ["x"], ["y"], domain="ai.onnx.ml", **attributes)],
        "trees",
        [helper.make_tensor_value_info("x", element, [None, len(FEATURES)])],
        [helper.make_tensor_value_info("y", element, [None, attributes["n_targets"]])],
    )
    opsets = [helper.make_opsetid("ai.onnx.ml", opset)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10, producer_name="by hand")


def every_mode(frame: Any, labels: Any, rounds: int) -> Any:
    """Return a stump for each mode, threshold and side of missing values, over two outputs."""
    stumps = [(mode, x, track) for mode in MODES for x in SPLITS for track in (0, 1)]
    trees = range(len(stumps))
    return by_hand(
        "TreeEnsembleRegressor",
        3,
        TensorProto.FLOAT,
        n_targets=2,
        base_values=[0.5, -1.0],
        aggregate_function="AVERAGE",
        nodes_treeids=[t for t in trees for _ in range(3)],
        nodes_nodeids=[0, 1, 2] * len(stumps),
        nodes_featureids=[t % len(FEATURES) for t in trees for _ in range(3)],
        nodes_modes=[m for mode, _, _ in stumps for m in ("BRANCH_" + mode, "LEAF", "LEAF")],
        nodes_values=[x for _, x, _ in stumps for _ in range(3)],
        nodes_missing_value_tracks_true=[track for _, _, track in stumps for _ in range(3)],
        nodes_truenodeids=[2, 0, 0] * len(stumps),
        nodes_falsenodeids=[1, 0, 0] * len(stumps),
        target_treeids=[t for t in trees for _ in range(2)],
        target_nodeids=[1, 2] * len(stumps),
        target_ids=[i for t in trees for i in (t % 2, t // 2 % 2)],
        target_weights=np.sin(np.arange(2.0 * len(stumps))).tolist(),
    )


def newer_operator(frame: Any, labels: Any, rounds: int, dtype: str, transform: int) -> Any:
    """Return a TreeEnsemble whose trees each have a split in one mode above a set of members."""

    def tensor(values: Any, kind: str = dtype) -> Any:
        return numpy_helper.from_array(np.array(values, kind))

    trees = range(len(MODES))
    return by_hand(
        "TreeEnsemble",
        5,
        TensorProto.DOUBLE if dtype == "d" else TensorProto.FLOAT,
        n_targets=3,
        post_transform=transform,
        tree_roots=[2 * t for t in trees],
        nodes_modes=tensor([m for t in trees for m in (t, 6)], "uint8"),
        nodes_featureids=[f for t in trees for f in (t % 3, 3)],
        nodes_splits=tensor([x for t in trees for x in (0.1 if t < 4 else 0, 0)]),
        membership_values=tensor([x for t in trees for x in (t, t + 5, np.nan)]),
        nodes_missing_value_tracks_true=[m for t in trees for m in (t % 2, t // 3)],
        nodes_truenodeids=[n for t in trees for n in (2 * t + 1, 3 * t)],
        nodes_trueleafs=[0, 1] * len(trees),
        nodes_falsenodeids=[n for t in trees for n in (3 * t + 1, 3 * t + 2)],
        nodes_falseleafs=[1, 1] * len(trees),
        leaf_targetids=[leaf * leaf // 2 % 3 for leaf in range(3 * len(trees))],
        leaf_weights=tensor(np.cos(np.arange(3 * len(trees)))),
    )


def run(model: Any, rows: Any) -> tuple[Any, Any]:
    """Return the scores, of the second class if there are two, and any labels."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    inputs = session.get_inputs()
    feed = {
        i.name: (rows if len(inputs) == 1 else rows[[i.name]]).to_numpy(
            "d" if "double" in i.type else "f"
        )
        for i in inputs
    }
    *labels, scores = session.run(None, feed)[:2]
    if isinstance(scores, list):
        scores = np.array([list(row.values()) for row in scores], "f")
    if labels and scores.shape[1] == 2:
        scores = scores[:, 1]
    return scores, labels[0].ravel().tolist() if labels else None


def without_link(model: Any) -> Any:
    """Return a graph that gives the margins. A factor after Exp goes into them."""
    bare = onnx.load_from_string(model.SerializeToString())
    for node in bare.graph.node:
        for attribute in node.attribute:
            if attribute.name == "post_transform":
                value = "NONE" if attribute.s else 0
                attribute.CopyFrom(helper.make_attribute(attribute.name, value))
    return bare


def train(recipe: Recipe, frame: Any, labels: Any, rounds: int, folder: Path) -> Trained:
    make = recipe.params["make"]
    if getattr(make, "func", None) is from_catboost:
        make = partial(make, path=folder / "model.onnx")
    model = make(frame, labels, rounds)
    model.graph.name, model.producer_version = "model", model.producer_version.split("\n")[0]
    onnx.save(model, folder / "model.onnx")
    lists = (a.floats for n in model.graph.node for a in n.attribute if a.name == "nodes_values")
    splits = [0.1, *(x for values in lists for x in values if abs(x) < 1e30)]

    def answer(rows: Any) -> tuple[Any, Any, Any]:
        outputs = run(model, rows)[0]
        if any(node.op_type == "Exp" for node in model.graph.node):
            return np.log(outputs), outputs, None
        return run(without_link(model), rows)[0], outputs, None

    def more(rows: Any) -> dict[str, list[Any]]:
        chosen = run(model, rows)[1]
        return {"label": chosen} if chosen else {}

    return Trained("model.onnx", splits, answer, more)


def recipes(_: str) -> Iterator[Recipe]:
    def case(name: str, label: str, make: Any, wide: bool = False, **extra: Any) -> Recipe:
        return Recipe(name, label, {"make": make}, FEATURES, wide=wide, extra=extra)

    small = partial(sklearn, max_depth=3)
    forest, forest_of_numbers = ensemble.RandomForestClassifier, ensemble.RandomForestRegressor
    yield case("forest-names", "binary", small(forest, ["no", "yes"]))
    yield case("forest-classes", "classes", small(forest, [5, 7, 9], options={"zipmap": False}))
    yield case("forest-targets", "targets", small(forest_of_numbers))
    yield case("boosting", "binary", small(ensemble.GradientBoostingClassifier))
    yield case("hist-classes", "classes", small(ensemble.HistGradientBoostingClassifier))
    yield case("isolation", "real", sklearn(ensemble.IsolationForest, max_samples=16))
    yield case("columns", "real", in_pipeline(("passthrough", ["f3", "f0", "f2", "f1"])))
    yield case(
        "scaler", "real", in_pipeline((preprocessing.StandardScaler(), ["f0"])), refuse="Scaler"
    )
    yield case("lightgbm", "binary", boosted(lgb.LGBMClassifier))
    yield case("lightgbm-split", "real", boosted(lgb.LGBMRegressor, split=2))
    yield case("xgboost-poisson", "positive", boosted(xgb.XGBRegressor, objective="count:poisson"))
    yield case("catboost", "binary", partial(from_catboost, loss="Logloss"))
    yield case("modes", "real", every_mode)
    yield case("newer", "real", partial(newer_operator, dtype="f", transform=1))
    yield case("newer-doubles", "real", partial(newer_operator, dtype="d", transform=0))

    wide = partial(case, wide=True)
    yield wide("newer-softmax", "real", partial(newer_operator, dtype="f", transform=2))
    yield wide("isolation-deep", "real", sklearn(ensemble.IsolationForest, contamination=0.1))
    yield wide(
        "isolation-both", "real", sklearn(ensemble.IsolationForest, options={"score_samples": True})
    )
    yield wide(
        "boosting-raw",
        "binary",
        small(ensemble.GradientBoostingClassifier, options={"raw_scores": True}),
    )
    for name in (
        "RandomForest",
        "ExtraTrees",
        "GradientBoosting",
        "HistGradientBoosting",
        "DecisionTree",
        "ExtraTree",
    ):
        module = tree if name.endswith("Tree") else ensemble
        yield wide(f"{name.lower()}-real", "real", sklearn(getattr(module, name + "Regressor")))
        for label in ("binary", "classes"):
            yield wide(
                f"{name.lower()}-{label}", label, sklearn(getattr(module, name + "Classifier"))
            )
    for label in ("binary", "classes"):
        yield wide(f"xgboost-{label}", label, boosted(xgb.XGBClassifier))
    yield wide("xgboost-real", "real", boosted(xgb.XGBRegressor))
    yield wide("xgboost-gamma", "positive", boosted(xgb.XGBRegressor, objective="reg:gamma"))
    yield wide("lightgbm-classes", "classes", boosted(lgb.LGBMClassifier))
    yield wide("lightgbm-poisson", "positive", boosted(lgb.LGBMRegressor, objective="poisson"))
    bagged = boosted(lgb.LGBMRegressor, boosting_type="rf", subsample=0.5, subsample_freq=1)
    yield wide("lightgbm-forest", "real", bagged)
    yield wide("catboost-real", "real", partial(from_catboost, loss="RMSE"))
    yield wide("catboost-classes", "classes", partial(from_catboost, loss="MultiClass"))
