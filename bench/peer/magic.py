"""Trains on the magic data set, and names the peers' versions. Each command prints JSON."""

import gzip
import json
import platform
import sys
import time

import confluent_kafka
import numpy as np
import orjson
import xgboost as xgb
from numpy.typing import NDArray

TREES = 500


def read(data: str) -> tuple[list[str], NDArray[np.float32], NDArray[np.float32]]:
    with gzip.open(data, "rt") as file:
        names = file.readline().strip().split(",")
        table = np.loadtxt(file, delimiter=",", dtype=np.float32)
    return names[:-1], table[:, :-1], table[:, -1]


def train(data: str, model: str, depth: str) -> list[float]:
    """Saves a model, and returns its prediction for every row."""
    names, features, labels = read(data)
    settings = {
        "objective": "binary:logistic",
        "max_depth": int(depth),
        "learning_rate": 0.1,
        "nthread": 1,
    }
    booster = xgb.train(settings, xgb.DMatrix(features, labels, feature_names=names), TREES)
    booster.save_model(model)
    return [float(p) for p in booster.inplace_predict(features, validate_features=False)]


def contributions(data: str, model: str, rows: int) -> dict[str, object]:
    """Returns the SHAP values of the first rows, and the least CPU time for each row."""
    names, features, _ = read(data)
    booster = xgb.Booster({"nthread": 1}, model_file=model)
    matrix = xgb.DMatrix(features[:rows], feature_names=names, nthread=1)
    timings = []
    for _ in range(2):
        start = time.process_time_ns()
        values = booster.predict(matrix, pred_contribs=True, validate_features=False)
        timings.append((time.process_time_ns() - start) / rows)
    return {"ns": min(timings), "values": values.ravel().tolist()}


def versions() -> str:
    return (
        f"Python {platform.python_version()}, XGBoost {xgb.__version__}, NumPy {np.__version__}, "
        f"orjson {orjson.__version__}, confluent-kafka {confluent_kafka.__version__} "
        f"(librdkafka {confluent_kafka.libversion()[0]})"
    )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", data, model, depth]:
            print(json.dumps(train(data, model, depth)))
        case ["contributions", data, model, rows]:
            print(json.dumps(contributions(data, model, int(rows))))
        case ["versions"]:
            print(json.dumps(versions()))
        case _:
            sys.exit("usage: magic.py train|contributions DATA MODEL DEPTH|ROWS, or versions")
