"""Writes xgboost.json.gz: small synthetic tables, with XGBoost's own cuts and trees for them.

Run it with XGBoost 3.4 installed: python boost/train/testdata/xgboost_trees.py
"""

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
import xgboost as xgb
from numpy.typing import NDArray

ROWS = 500
TYPES = ["q", "q", "q", "q", "q", "c", "c"]
COMMON = {"n_estimators": 4, "max_depth": 4}
MONOTONE = "(1,-1,1)"

# Each case has its labels, whether the rows have weights, and its settings.
CASES: dict[str, tuple[str, bool, dict[str, Any]]] = {
    "defaults": ("number", False, {"max_depth": 6}),
    "weights": ("number", True, {"max_bin": 16}),
    "penalties": ("number", False, {"reg_alpha": 4, "reg_lambda": 7, "max_delta_step": 0.8}),
    "pruning": ("number", True, {"gamma": 15, "min_child_weight": 12, "learning_rate": 0.5}),
    "no penalty": ("number", False, {"reg_lambda": 0, "min_child_weight": 0}),
    "monotone": ("number", False, {"monotone_constraints": MONOTONE}),
    "monotone against the data": ("number", True, {"monotone_constraints": "(-1,1,-1,1,1)"}),
    "monotone with penalties": (
        "binary",
        False,
        {"monotone_constraints": MONOTONE, "reg_alpha": 0.5, "max_delta_step": 1},
    ),
    "leaf-wise": ("number", False, {"grow_policy": "lossguide", "max_leaves": 14, "max_depth": 0}),
    "leaf limit": ("number", False, {"max_leaves": 11}),
    "one-hot": ("number", False, {"max_cat_to_onehot": 100}),
    "small sets": ("number", False, {"max_cat_to_onehot": 1, "max_cat_threshold": 3}),
    "base_score": ("number", False, {"base_score": -1, "n_estimators": 1}),
    "base_score of logistic": ("binary", False, {"base_score": 0.3, "n_estimators": 1}),
    "base_score of poisson": ("count", False, {"base_score": 0.5, "n_estimators": 1}),
    "base_score of softmax": ("class", True, {"base_score": 2, "num_class": 3, "n_estimators": 1}),
    "logistic": ("binary", True, {}),
    "scale_pos_weight": ("binary", True, {"scale_pos_weight": 3, "max_bin": 32}),
    "softmax": ("class", True, {"num_class": 3, "n_estimators": 2}),
    "poisson": ("count", True, {}),
    "huber": ("number", False, {"objective": "reg:pseudohubererror", "huber_slope": 2}),
    "absolute": ("number", True, {"objective": "reg:absoluteerror"}),
    "quantile": ("number", False, {"objective": "reg:quantileerror", "quantile_alpha": 0.8}),
}
OBJECTIVES = {
    "number": "reg:squarederror",
    "binary": "binary:logistic",
    "class": "multi:softprob",
    "count": "count:poisson",
}


def listed(values: NDArray[Any]) -> list[float | None]:
    return [None if np.isnan(x) else float(str(x)) for x in values.astype(np.float32)]


def trees() -> dict[str, Any]:
    random = np.random.default_rng(1)
    x = random.normal(size=(ROWS, len(TYPES))).round(3)
    x[:, 3] = random.poisson(0.7, ROWS)
    x[:, 5], x[:, 6] = random.integers(0, 3, ROWS), random.integers(0, 12, ROWS)
    gaps = (random.random(x.shape) < 0.15) & np.array([0, 1, 1, 1, 0, 1, 1], dtype=bool)
    signal = x[:, 0] - np.sin(2 * x[:, 1]) + x[:, 2] * x[:, 3] + (x[:, 5] == 1) + np.cos(x[:, 6])
    signal += 1.5 * gaps[:, 1] - 2 * gaps[:, 2] + gaps[:, 6] + random.normal(0, 0.5, ROWS)
    x[gaps] = np.nan
    labels = {
        "number": signal.round(3),
        "binary": (signal > 0.5).astype(float),
        "class": np.digitize(signal, [-0.5, 1.5]),
        "count": random.poisson(np.exp(signal / 3)),
    }
    weights = (random.integers(0, 24, ROWS) / 8).astype(np.float32)
    cases = []
    for name, (label, weighted, own) in CASES.items():
        settings: dict[str, Any] = {"objective": OBJECTIVES[label], **COMMON, **own}
        matrix = xgb.DMatrix(
            x,
            labels[label],
            weight=weights if weighted else None,
            feature_types=TYPES,
            enable_categorical=True,
        )
        rest = {key: value for key, value in settings.items() if key != "n_estimators"}
        booster = xgb.train({**rest, "nthread": 1}, matrix, settings["n_estimators"])
        cases.append(
            {
                "name": name,
                "label": label,
                "weighted": weighted,
                "settings": {key: str(value) for key, value in settings.items()},
                "model": booster.save_raw("json").decode(),
            }
        )
    return {
        "columns": [listed(column) for column in x.T],
        "categorical": [i for i, kind in enumerate(TYPES) if kind == "c"],
        "labels": {name: listed(values) for name, values in labels.items()},
        "weights": listed(weights),
        "cases": cases,
    }


def cuts() -> list[dict[str, Any]]:
    """The columns are too long to store, so the test makes them by the same formula."""
    found = []
    for rows, distinct, bins, weighted in [
        (200, 1 << 20, 256, False),
        (900, 1 << 20, 256, False),
        (40_000, 1 << 20, 256, False),
        (40_000, 1 << 20, 20, True),
        (40_000, 300, 256, True),
        (40_000, 9, 4, False),
    ]:
        row = np.arange(rows, dtype=np.uint64)
        mixed = (row * row * 2654435761 % (1 << 32) >> 8).astype(np.int64)
        values = (mixed % distinct - distinct // 3) / 8
        weights = row % 5 / 4 if weighted else None
        matrix = xgb.QuantileDMatrix(values.reshape(-1, 1), weight=weights, max_bin=bins, nthread=1)
        ends = listed(matrix.get_quantile_cut()[1][1:])
        found.append(
            {"rows": rows, "distinct": distinct, "bins": bins, "weighted": weighted, "cuts": ends}
        )
    return found


if __name__ == "__main__":
    document = json.dumps({"version": xgb.__version__, "sketches": cuts(), **trees()})
    Path(__file__).with_name("xgboost.json.gz").write_bytes(
        gzip.compress(document.encode(), mtime=0)
    )
