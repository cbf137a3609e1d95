"""The CatBoost cases of generate.py."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import catboost
import numpy as np
from synthetic import EXPLAINED_ROWS, TRAINING_ROWS, Column, Recipe, Trained, numbers

# Names of each length that the hash treats apart.
LONG_NAMES = [("Zürich 東京 " * 30)[:size] for size in (0, 2, 5, 8, 12, 16, 30, 43, 60, 100, 250)]
HASHED = [
    Column("a"),
    Column("town", names=LONG_NAMES, hashed=True),
    Column("b"),
    Column("floor", names=[-7, 0, 1, 60, 2**40], hashed=True),
    Column("flag", names=[False, True], hashed=True),
]
CLASSIFIERS = ("Logloss", "CrossEntropy", "Focal", "MultiClass", "MultiClassOneVsAll")
PROBABILITIES = (*CLASSIFIERS, "MultiLogloss", "MultiCrossEntropy")
OUTPUTS = {
    "Poisson": "Exponent",
    "Tweedie": "Exponent",
    "RMSEWithUncertainty": "RMSEWithUncertainty",
} | dict.fromkeys(PROBABILITIES, "Probability")


def save(model: Any, path: Path) -> Any:
    """Save a model without its white space, its timings and the settings that scoring ignores."""
    model.save_model(str(path), format="json")
    document = json.loads(path.read_text(encoding="utf-8"))
    kept = ("class_params", "loss_function", "binclass_probability_threshold")
    info = document["model_info"]
    document["model_info"] = {key: info[key] for key in kept if key in info}
    if "loss_function" in info.get("params", {}):
        document["model_info"]["params"] = {"loss_function": info["params"]["loss_function"]}
    path.write_text(json.dumps(document, separators=(",", ":")), encoding="utf-8")
    return document


def train(recipe: Recipe, frame: Any, labels: Any, rounds: int, folder: Path) -> Trained:
    def pool(rows: Any, **more: Any) -> Any:
        hashed = [i for i, column in enumerate(recipe.columns) if column.hashed]
        return catboost.Pool(rows if recipe.named else rows.to_numpy(), cat_features=hashed, **more)

    params = {"depth": 3, "iterations": 2 * rounds, "learning_rate": 0.5, **recipe.params}
    params |= {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    loss = params.setdefault("loss_function", "RMSE").split(":")[0]
    if "names" in params:
        labels = np.array(params.pop("names"))[labels.astype(int)]
    after = params.pop("after", lambda model: model)
    groups = np.arange(TRAINING_ROWS) // 20 if recipe.label == "ranks" else None
    kind = catboost.CatBoostClassifier if loss in CLASSIFIERS else catboost.CatBoost
    model = kind(**params) if loss in CLASSIFIERS else kind(params)
    model.fit(pool(frame, label=labels, group_id=groups))
    model = after(model) or model
    document = save(model, folder / "model.json")
    splits = [x for f in document["features_info"]["float_features"] for x in f["borders"] or []]
    used = {"ntree_end": recipe.extra.get("rounds", 0)}

    def answer(rows: Any) -> tuple[Any, Any, Any]:
        data = pool(rows)
        margins = model.predict(data, prediction_type="RawFormulaVal", **used)
        outputs = model.predict(data, prediction_type=OUTPUTS.get(loss, "RawFormulaVal"), **used)
        if margins.ndim == 1 and outputs.ndim == 2:
            outputs = outputs[:, 1]
        # JSON has no -Inf, which is the margin of a class that had no rows.
        return (
            np.maximum(margins, float(np.finfo("f").min)),
            outputs,
            model.calc_leaf_indexes(data, **used),
        )

    def more(rows: Any) -> dict[str, list[Any]]:
        if used["ntree_end"] or model.get_scale_and_bias()[0] != 1:
            return {}
        columns = {}
        if loss in CLASSIFIERS:
            columns["label"] = model.predict(pool(rows)).ravel().tolist()
        first = rows[:EXPLAINED_ROWS]
        values = model.get_feature_importance(pool(first), type="ShapValues")
        values = values.reshape(len(first), -1, len(recipe.columns) + 1)
        sums, margins = values.sum(axis=2), answer(first)[0].reshape(len(first), -1)
        if sums.shape == margins.shape and np.allclose(sums, margins):  # It is not always so.
            columns["contributions"] = values.tolist()
        return columns

    return Trained("model.json", [x for x in splits if abs(x) < 1e30], answer, more)


def recipes(_: str) -> Iterator[Recipe]:
    binary, classes = {"loss_function": "Logloss"}, {"loss_function": "MultiClass"}
    unnamed = [Column("f0"), Column("f1"), Column("f2")]
    counters = {"depth": 4, "random_strength": 0, "nan_mode": "Max", "one_hot_max_size": 2}
    yield Recipe("names", "binary", {**binary, "names": ["no", "yes"]})
    yield Recipe("one-hot", "binary", {**binary, "one_hot_max_size": 99}, HASHED)
    yield Recipe("counters", "binary", {**binary, **counters, "iterations": 12}, HASHED)
    yield Recipe("counters-classes", "classes", {**classes, **counters, "names": [5, 7, 9]}, HASHED)
    for kind in ("Buckets", "BinarizedTargetMeanValue", "Counter", "Borders"):
        ctr = [kind if kind == "Counter" else f"{kind}:TargetBorderCount=3:Prior=0.3:Prior=2/1"]
        params = {**counters, "simple_ctr": ctr, "combinations_ctr": ctr}
        yield Recipe(kind.lower()[:9], "real", params, HASHED, wide=kind in ("Counter", "Borders"))
    leafwise = {"grow_policy": "Lossguide", "depth": 6, "max_leaves": 9}
    yield Recipe("leafwise", "classes", {**classes, **leafwise}, HASHED)
    yield Recipe("depthwise", "real", {"grow_policy": "Depthwise", "min_data_in_leaf": 99})
    scaled = {"nan_mode": "Max", "after": lambda model: model.set_scale_and_bias(-0.3, [40])}
    yield Recipe("scaled", "real", scaled, unnamed, named=False)
    yield Recipe("two-rounds", "binary", binary, extra={"rounds": 2})
    yield Recipe("absent-class", "classes", {**classes, "names": [0, 3, 4], "classes_count": 6})
    cut = {"after": lambda model: model.set_probability_threshold(0.3), "names": [False, True]}
    yield Recipe("threshold", "binary", {**binary, **cut})
    yield Recipe("uncertainty", "real", {"loss_function": "RMSEWithUncertainty"})
    summed = {"after": lambda model: catboost.sum_models([model, model], [0.5, 0.2])}
    yield Recipe("summed", "positive", {"loss_function": "Poisson", **summed})
    lost = {"loss_function": "MultiRMSE", **counters}
    yield Recipe("lost-counts", "targets", lost, HASHED, extra={"refuse": "loses counts"})
    yield Recipe("deep", "real", {"depth": 12, "iterations": 3}, HASHED, wide=True)
    yield Recipe("stumps", "real", {"depth": 0}, wide=True)
    yield Recipe("ignored", "real", {"ignored_features": [1, 2]}, HASHED, wide=True)
    yield Recipe("ordered", "binary", {**binary, "boosting_type": "Ordered"}, HASHED, wide=True)
    for label, losses in {
        "real": "MAE MAPE Quantile Expectile:alpha=0.3 Lq:q=3 Huber:delta=1 LogCosh Cox"
        " MultiQuantile:alpha=0.2,0.7",
        "positive": "Poisson Tweedie:variance_power=1.5 LogLinQuantile",
        "fraction": "CrossEntropy",
        "binary": "Focal:focal_alpha=0.3;focal_gamma=2 MultiClass",
        "classes": "MultiClassOneVsAll",
        "targets": "MultiRMSE MultiRMSEWithMissingValues",
        "tags": "MultiLogloss MultiCrossEntropy",
        "ranks": "PairLogit PairLogitPairwise YetiRank QueryRMSE QuerySoftMax LambdaMart",
    }.items():
        for loss in losses.split():
            settings: dict[str, Any] = {"loss_function": loss, "learning_rate": 0.1}
            if label in ("targets", "tags"):
                settings["one_hot_max_size"] = 99
            columns = numbers() if "Pairwise" in loss else HASHED
            yield Recipe(loss.split(":")[0].lower(), label, settings, columns, wide=True)
