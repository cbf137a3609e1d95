"""Trains on the magic data set, times XGBoost on it, and names the peers' versions. Each command prints JSON."""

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
BATCH_SIZES = (256, 1024, 4096, 16384)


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


def time_kernel(data: str, model: str) -> list[dict[str, object]]:
    """Returns the CPU time per row of one pass over the rows, for each batch size and layout."""
    rows = read(data)[1][: max(BATCH_SIZES)]
    booster = xgb.Booster({"nthread": 1}, model_file=model)
    booster.inplace_predict(rows, validate_features=False)
    timings: list[dict[str, object]] = []
    for size in BATCH_SIZES:
        for layout, arrange in (("by row", np.ascontiguousarray), ("by column", np.asfortranarray)):
            batches = [arrange(rows[at : at + size]) for at in range(0, len(rows), size)]
            start = time.process_time_ns()
            for batch in batches:
                booster.inplace_predict(batch, validate_features=False)
            timings.append(
                {
                    "batch": size,
                    "layout": layout,
                    "ns": (time.process_time_ns() - start) / len(rows),
                }
            )
    return timings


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
        case ["time", data, model]:
            print(json.dumps(time_kernel(data, model)))
        case ["versions"]:
            print(json.dumps(versions()))
        case _:
            sys.exit("usage: magic.py train DATA MODEL DEPTH | time DATA MODEL | versions")
