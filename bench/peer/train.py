"""Trains XGBoost's hist on tasks of Go's internal/trainset, and prints what each took, as JSON."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

# XGBoost imports these if they are installed, and their memory would count as its own.
sys.modules.update(dict.fromkeys(["sklearn", "pandas"]))  # type: ignore[arg-type]

import xgboost as xgb


def status() -> str:
    path = Path("/proc/self/status")
    return path.read_text() if path.exists() else ""


def fit(task: dict[str, Any]) -> dict[str, object]:
    """The time includes binning. QuantileDMatrix on rows is XGBoost's fastest and leanest input."""
    rows, features = task["Rows"], task["Features"]
    values = np.fromfile(task["Path"], dtype="<f4")
    settings = {"tree_method": "hist", "objective": task["Objective"], **task["Settings"]}
    if task["Classes"]:
        settings["num_class"] = task["Classes"]
    rounds = int(settings.pop("n_estimators"))
    types = ["c" if i in (task["Categorical"] or []) else "q" for i in range(features)]

    before, start = status(), time.perf_counter()
    matrix = xgb.QuantileDMatrix(
        values[rows:].reshape(rows, features),
        values[:rows],
        feature_types=types if task["Categorical"] else None,
        enable_categorical=True,
        max_bin=int(settings.get("max_bin", 256)),
        nthread=int(settings["nthread"]),
    )
    booster = xgb.train(settings, matrix, rounds)
    seconds, after = time.perf_counter() - start, status()
    booster.save_model(task["Model"])
    return {"Seconds": seconds, "Before": before, "After": after}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(fit(json.loads(line))))
