"""Write the model fixtures: small models on synthetic data, with their library's own answers.

    python testdata/generate.py [--out DIR] [--seed N] [--rows N] [--rounds N] [--wide] [--only REGEX]

A run writes the cases that belong to the installed releases. README.md lists the releases.
"""

import argparse
import json
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np
import pandas as pd  # type: ignore[import-untyped, unused-ignore]
import xgboost as xgb
from synthetic import (
    EXPLAINED_ROWS,
    TRAINING_ROWS,
    Column,
    Recipe,
    Row,
    Trained,
    make_frame,
    make_labels,
    make_rows,
    numbers,
    to_frame,
)


def explaining(recipe: Recipe, explain: Callable[[Any], Any]) -> Callable[[Any], Row]:
    """Return a Trained.more that gives the library's contributions, if the recipe keeps them."""

    def more(rows: Any) -> Row:
        if not recipe.explained:
            return {}
        values = explain(rows[:EXPLAINED_ROWS]).reshape(EXPLAINED_ROWS, -1, len(recipe.columns) + 1)
        return {"contributions": values.astype(str).astype(float).tolist()}

    return more


def train_xgboost(recipe: Recipe, frame: Any, labels: Any, rounds: int, folder: Path) -> Trained:
    def matrix(rows: Any, label: Any = None) -> xgb.DMatrix:
        types = ["c" if c.codes else "q" for c in recipe.columns]
        return xgb.DMatrix(
            rows if recipe.named else rows.to_numpy(),
            label,
            feature_types=types if "c" in types else None,
            enable_categorical=True,
        )

    data = matrix(frame, labels)
    if recipe.label == "ranks":
        data.set_group([20] * (TRAINING_ROWS // 20))
    if recipe.params.get("objective") == "survival:aft":
        data.set_float_info("label_lower_bound", labels)
        data.set_float_info("label_upper_bound", labels * 1.5)
    params = {"max_depth": 3, "nthread": 1, "tree_method": "hist", "verbosity": 0, **recipe.params}
    rounds = params.pop("rounds", rounds)
    stopping: dict[str, Any] = {}
    if recipe.stop_early:  # Shuffled labels get worse at once.
        stopping = {"evals": [(matrix(frame, np.roll(labels, 1)), "v")], "early_stopping_rounds": 2}
    file = f"model.{recipe.suffix}"
    xgb.train(params, data, rounds, verbose_eval=False, **stopping).save_model(folder / file)

    booster = xgb.Booster({"nthread": 1}, model_file=folder / file)
    # Not json.loads: XGBoost's JSON is not always valid.
    lists = re.findall(rb'"split_conditions":(\[.*?\])', booster.save_raw("json"))
    splits = [x for text in lists for x in json.loads(text) if np.isfinite(x)]
    best = int(booster.attr("best_iteration") or -1) + 1
    used = (0, max(0, recipe.extra.get("rounds", best)))
    is_linear = params.get("booster") == "gblinear"
    if is_linear:
        used = (0, 0)

    def answer(rows: Any) -> tuple[Any, Any, Any]:
        margins = booster.predict(matrix(rows), output_margin=True, iteration_range=used)
        if params.get("objective") == "multi:softmax":  # It would give only the class.
            booster.set_param("objective", "multi:softprob")
        outputs = booster.predict(matrix(rows), iteration_range=used)
        if rounds == 0 or is_linear:
            return margins, outputs, None
        return margins, outputs, booster.predict(matrix(rows), pred_leaf=True, iteration_range=used)

    def explain(rows: Any) -> Any:
        return booster.predict(matrix(rows), pred_contribs=True, iteration_range=used)

    return Trained(file, splits, answer, explaining(recipe, explain))


def train_lightgbm(recipe: Recipe, frame: Any, labels: Any, rounds: int, folder: Path) -> Trained:
    params = {"num_leaves": 6, "num_threads": 1, "verbose": -1, "learning_rate": 0.3}
    params |= {"min_data_per_group": 5, "min_data_in_leaf": 5, **recipe.params}
    categorical: Any = "auto"
    if any(c.codes for c in recipe.columns):
        categorical = [
            i for i, c in enumerate(recipe.columns) if c.codes or (c.names and not c.ordered)
        ]
    data = lgb.Dataset(
        frame if recipe.named else frame.to_numpy(),
        labels,
        group=[20] * (TRAINING_ROWS // 20) if recipe.label == "ranks" else None,
        categorical_feature=categorical,
    )
    lgb.train(params, data, rounds).save_model(folder / "model.txt")

    booster = lgb.Booster(model_file=folder / "model.txt")
    lines = (folder / "model.txt").read_text(encoding="utf-8").splitlines()
    splits = [float(x) for s in lines if s.startswith("threshold=") for x in s[10:].split()]
    used = recipe.extra.get("rounds")

    def answer(rows: Any) -> tuple[Any, Any, Any]:
        return (
            booster.predict(rows, num_iteration=used, raw_score=True),
            booster.predict(rows, num_iteration=used),
            booster.predict(rows, num_iteration=used, pred_leaf=True),
        )

    def explain(rows: Any) -> Any:
        return booster.predict(rows, num_iteration=used, pred_contrib=True)

    splits = [x for x in splits if abs(x) < 1e30]
    return Trained("model.txt", splits, answer, explaining(recipe, explain))


def squared_error(predictions: Any, data: Any) -> tuple[Any, Any]:
    return predictions - data.get_label(), np.ones_like(predictions)


TOWNS = Column("town", names=["Zürich", "Bern", "東京", "", 'a "b", c', "Oslo"])
GRADES = Column("grade", names=["A", "B", "C", "D", "E"])
SIZES = Column("size", names=["small", "medium", "large"], ordered=True)
CODES = Column("code", codes=40)
UNNAMED = [Column("f0"), Column("f1"), Column("f2", codes=40)]
CLASSES = {"objective": "multi:softprob", "num_class": 3}
LOGISTIC = {"objective": "binary:logistic"}
VECTORS = {"multi_strategy": "multi_output_tree"}
DART = {"booster": "dart", "rate_drop": 0.5, "one_drop": 1}
LINEAR = {"booster": "gblinear", "updater": "coord_descent"}
QUANTILES = {"objective": "reg:quantileerror", "quantile_alpha": [0.49, 0.5, 0.51], "rounds": 6}


def xgboost_recipes(release: str) -> Iterator[Recipe]:
    """Yield every case for the current release, and for an older one what it does differently."""
    forest = {**CLASSES, "num_parallel_tree": 2, "subsample": 0.7, "max_depth": 2}
    if release in ("1.7", "3.4"):
        yield Recipe("forest-stopped", "classes", forest, stop_early=True)
        yield Recipe("dart", "binary", {**LOGISTIC, **DART}, suffix="ubj")
        yield Recipe("codes", "binary", LOGISTIC, UNNAMED, named=False)
        yield Recipe("no-trees", "real", {"rounds": 0})
        yield Recipe("multi-label", "tags", LOGISTIC)
    if release in ("2.1", "3.4"):
        yield Recipe("vector-classes", "classes", {**CLASSES, **VECTORS}, suffix="ubj")
        yield Recipe("tiny-base", "binary", {**LOGISTIC, "base_score": 1e-9})
    if release in ("2.1", "3.3", "3.4"):
        yield Recipe("quantiles", "real", {**QUANTILES, "max_depth": 2})
    if release in ("3.3", "3.4"):
        yield Recipe("vector-dart", "targets", {**VECTORS, **DART})
    if release == "3.3":
        yield Recipe("damaged-names", "real", {}, [TOWNS], extra={"refuse": "ASCII"})
        given = {"categories": {"town": TOWNS.names}}
        yield Recipe("given-names", "real", {}, [TOWNS], extra=given)
    if release != "3.4":
        return
    for label, objectives in {
        "real": "reg:squarederror reg:absoluteerror reg:pseudohubererror",
        "positive": "reg:squaredlogerror reg:gamma reg:tweedie count:poisson"
        " survival:cox survival:aft",
        "fraction": "reg:logistic",
        "binary": "binary:logistic binary:logitraw binary:hinge",
        "ranks": "rank:ndcg rank:map rank:pairwise",
    }.items():
        for objective in objectives.split():
            yield Recipe(objective.split(":")[1], label, {"objective": objective, "max_depth": 2})
    expectile = {"objective": "reg:expectileerror", "max_depth": 2}
    yield Recipe("expectile", "real", {**expectile, "expectile_alpha": 0.8})
    yield Recipe("expectiles", "real", {**expectile, "expectile_alpha": [0.1, 0.5, 0.9]})
    yield Recipe("softmax", "classes", {**CLASSES, "objective": "multi:softmax", "max_depth": 2})
    yield Recipe("all-rounds", "binary", LOGISTIC, stop_early=True, extra={"rounds": -1})
    yield Recipe("two-rounds", "classes", forest, suffix="ubj", extra={"rounds": 2})
    yield Recipe("one-class", "never", LOGISTIC)
    yield Recipe("pruned", "real", {"tree_method": "exact", "gamma": 30, "max_depth": 5})
    yield Recipe("names", "binary", LOGISTIC, [Column("a b"), Column("c\\user\t"), TOWNS, SIZES])
    yield Recipe("one-hot", "real", {"max_cat_to_onehot": 99}, [GRADES, TOWNS], suffix="ubj")
    wide = [
        Column(kind, names=pd.Index([1, 2, 3, min(np.iinfo(kind).max, 2**63 - 1)], dtype=kind))
        for kind in ("uint8", "uint16", "uint32", "uint64", "int8")
    ]
    yield Recipe("integer-names", "real", {"max_depth": 4}, wide, suffix="ubj")
    yield Recipe("vector-names", "targets", VECTORS, [Column("a"), GRADES])
    # Deep enough to split twice on a feature. XGBoost explains in float32.
    deep, mixed = {"max_depth": 5, "rounds": 2}, [*numbers(), GRADES]
    for name, label, params in [
        ("shap-dart", "binary", {**LOGISTIC, **DART, **deep}),
        ("shap-forest", "classes", {**forest, "max_depth": 3, "rounds": 1}),
        ("shap-vector", "targets", {**VECTORS, **deep, "max_depth": 4}),
    ]:
        yield Recipe(name, label, params, mixed, explained=True, extra={"atol": 1e-5})
    yield Recipe("linear", "real", LINEAR)
    yield Recipe("linear-classes", "classes", {**LINEAR, **CLASSES}, suffix="ubj")
    yield Recipe("linear-logistic", "binary", {**LINEAR, **LOGISTIC}, stop_early=True)
    yield Recipe("linear-targets", "targets", LINEAR, wide=True)
    yield Recipe("linear-tags", "tags", {**LINEAR, **LOGISTIC}, wide=True)
    yield Recipe("linear-poisson", "positive", {**LINEAR, "objective": "count:poisson"}, wide=True)
    yield Recipe("linear-quantiles", "real", {**LINEAR, **QUANTILES}, wide=True)


def lightgbm_recipes(release: str) -> Iterator[Recipe]:
    binary = {"objective": "binary"}
    if release in ("3.3", "4.7"):
        yield Recipe("codes", "binary", binary, UNNAMED, named=False)
        yield Recipe("single-leaf", "real", {"min_data_in_leaf": TRAINING_ROWS})
    if release != "4.7":
        return
    for label, objectives in {
        "real": "regression regression_l1 huber fair quantile mape",
        "positive": "poisson gamma tweedie",
        "fraction": "cross_entropy cross_entropy_lambda",
        "ranks": "lambdarank rank_xendcg",
    }.items():
        for objective in objectives.split():
            yield Recipe(objective.replace("_", "-"), label, {"objective": objective})
    forest = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.7}
    classes = {"objective": "multiclass", "num_class": 3, "num_leaves": 4}
    yield Recipe("custom", "real", {"objective": squared_error})
    yield Recipe("forest-sqrt", "real", {**forest, "objective": "quantile", "reg_sqrt": True})
    yield Recipe("forest-slope", "binary", {**forest, **binary, "sigmoid": 0.7})
    yield Recipe("forest-two-rounds", "classes", {**forest, **classes}, extra={"rounds": 2})
    yield Recipe("one-versus-all", "classes", {**classes, "objective": "ova", "sigmoid": 2})
    yield Recipe("dart", "binary", {**binary, "boosting": "dart", "skip_drop": 0, "drop_rate": 0.5})
    yield Recipe("zero-missing", "real", {"zero_as_missing": True}, [*numbers(), CODES])
    yield Recipe("no-missing", "real", {"use_missing": False}, [*numbers(), CODES])
    yield Recipe("names", "binary", binary, [Column("a b"), TOWNS, Column("one", names=["x"])])
    odd_names = [
        Column("whole", names=[10.0, 20.0, 30.0]),
        Column("half", names=[0.5, 1.0, 2.25]),
        Column("flag", names=[False, True]),
    ]
    yield Recipe("number-names", "real", {}, odd_names)
    yield Recipe("ordered", "real", {}, [Column("a"), SIZES, GRADES])
    yield Recipe("names-and-codes", "real", {}, [CODES, GRADES, Column("few", codes=3)])
    twins = [Column("twin", codes=5), GRADES]
    yield Recipe("unmatched-names", "real", {}, twins, extra={"refuse": "category_columns"})
    yield Recipe("matched-by-user", "real", {}, twins, extra={"category_columns": ["grade"]})
    deep, mixed = {"num_leaves": 16, "zero_as_missing": True}, [*numbers(), GRADES]
    yield Recipe("shap-deep", "binary", {**binary, **deep}, mixed, explained=True)
    yield Recipe("shap-forest", "classes", {**forest, **classes}, mixed, explained=True)
    yield Recipe("linear", "real", {"linear_tree": True})
    yield Recipe("linear-classes", "classes", {**classes, "linear_tree": True}, [*numbers(), CODES])
    yield Recipe(
        "linear-dart", "binary", {**binary, "linear_tree": True, "boosting": "dart"}, wide=True
    )
    yield Recipe("linear-stump", "real", {"linear_tree": True, "min_data_in_leaf": 999}, wide=True)


def write_lines(path: Path, rows: list[Row]) -> None:
    lines = (json.dumps(row, separators=(",", ":"), ensure_ascii=False) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")


@dataclass
class Library:
    """A library that judges cases. Its inputs have the given width."""

    prefix: str
    module: Any
    recipes: Callable[[str], Iterator[Recipe]]
    train: Callable[[Recipe, Any, Any, int, Path], Trained]
    width: Any
    rtol: float
    atol: float


def libraries() -> Iterator[Library]:
    yield Library("xgb", xgb, xgboost_recipes, train_xgboost, np.float32, 1e-6, 1e-6 / 10)
    yield Library("lgb", lgb, lightgbm_recipes, train_lightgbm, np.float64, 1e-12, 1e-12 / 10)
    if find_spec("catboost"):
        cases = import_module("catboost_cases")
        yield Library("cat", cases.catboost, cases.recipes, cases.train, np.float32, 1e-12, 1e-12)
    if find_spec("skl2onnx"):
        try:
            cases = import_module("onnx_cases")
        except ImportError as error:
            advice = "install the releases in testdata/requirements.txt"
            raise SystemExit(f"cannot write the ONNX cases: {error}; {advice}") from error
        yield Library("ort", cases.onnxruntime, cases.recipes, cases.train, np.float32, 3e-6, 3e-6)


def write_case(library: Library, recipe: Recipe, folder: Path, args: argparse.Namespace) -> None:
    rng = np.random.default_rng([args.seed, *recipe.name.encode()])
    frame, signal = make_frame(recipe.columns, rng)
    folder.mkdir(parents=True, exist_ok=True)
    trained = library.train(recipe, frame, make_labels(recipe.label, signal), args.rounds, folder)
    description = {
        "library": library.module.__name__,
        "version": library.module.__version__,
        "model": trained.file,
        "features": [column.name for column in recipe.columns],
        "rtol": library.rtol,
        "atol": library.atol,
    }
    write_lines(folder / "case.json", [description | recipe.extra])
    if "refuse" in recipe.extra:
        return
    rows = make_rows(recipe.columns, trained.splits, library.width, args.rows, rng)
    if recipe.name.startswith("linear"):  # Its sums would overflow.
        rows = [row for row in rows if all(abs(x or 0) < 1e30 for x in row.values())]
    expected: list[Row] = [{} for _ in rows]
    answers = trained.answer(to_frame(recipe.columns, rows))
    for key, table in zip(("margin", "output", "leaves"), answers, strict=True):
        if table is not None:
            for row, values in zip(expected, table.reshape(len(rows), -1), strict=True):
                # str gives the shortest digits that round to the same float32.
                row[key] = [int(x) if key == "leaves" else float(str(x)) for x in values]
    for key, column in trained.more(to_frame(recipe.columns, rows)).items():
        for row, value in zip(expected, column, strict=False):
            row[key] = value
    write_lines(folder / "input.jsonl", rows)
    write_lines(folder / "expected.jsonl", expected)


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the model fixtures.")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "models")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=int, default=32, help="rows to score in each case")
    parser.add_argument("--rounds", type=int, default=3, help="boosting rounds")
    parser.add_argument("--wide", action="store_true", help="add cases that are not kept here")
    parser.add_argument("--only", default="", help="write only the cases whose names match")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for library in list(libraries()):  # A bad install fails before any case is written.
        release = ".".join(library.module.__version__.split(".")[:2])
        for recipe in library.recipes(release):
            name = f"{library.prefix}{release.replace('.', '')}-{recipe.name}"
            if (args.wide or not recipe.wide) and re.search(args.only, name):
                write_case(library, recipe, args.out / name, args)


if __name__ == "__main__":
    main()
