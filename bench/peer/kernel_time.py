"""Prepares the models of the kernel table, and times the peers on one. Each command prints JSON."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
from kernel_cache import Model
from kernel_models import RECIPES, Answers
from kernel_peers import CLANG, PEERS, NotLoaded, Pass

# Wide enough for sums in float32, and too narrow for a wrong leaf.
TOLERANCE = 2e-5
# A converter may send a value that is on a threshold the other way. Leaving its peer out would flatter Windrow.
MOST_WRONG = 0.05

PACKAGES = {
    "XGBoost": "xgboost-cpu",
    "LightGBM": "lightgbm",
    "CatBoost": "catboost",
    "scikit-learn": "scikit-learn",
    "TL2cgen": "tl2cgen",
    "lleaves": "lleaves",
    "ONNX Runtime": "onnxruntime",
    "oneDAL": "daal",
    "YDF": "ydf",
}


def versions() -> str:
    clang = subprocess.run(
        [CLANG, "-dumpversion"], check=True, capture_output=True, text=True
    ).stdout.strip()
    return (
        ", ".join(f"{name} {version(package)}" for name, package in PACKAGES.items())
        + f", clang {clang}"
    )


def describe(data: Path) -> dict[str, object]:
    models = [Model.trained(name, data) for name in RECIPES]
    return {
        "versions": versions(),
        "models": [
            {
                "name": m.name,
                "title": m.recipe.title,
                "library": m.recipe.library,
                "file": str(m.file),
            }
            for m in models
        ],
    }


def cpu_seconds() -> float:
    """Children count, as one peer runs in a process of its own."""
    return sum(os.times()[:4])


def fastest(run: Pass, want: Answers, budget: float) -> tuple[float, float]:
    """Returns the nanoseconds a row of the fastest pass within a budget of CPU seconds, and the share of wrong rows."""
    start = cpu_seconds()
    best, answers = run()
    # Of two classes, the second is compared.
    gaps = np.abs(np.reshape(answers, (len(want), -1))[:, -want.shape[1] :] - want)
    wrong = float(np.mean(~(gaps <= TOLERANCE).all(axis=1)))
    if wrong > MOST_WRONG:
        raise NotLoaded(f"gives other answers than the origin for {wrong:.0%} of the rows")
    while cpu_seconds() - start < budget:
        best = min(best, run()[0])
    return best / len(want), wrong


def time_peer(peer: str, model: Model, budget: float, shapes: list[list[int]]) -> dict[str, object]:
    timings, worst = [], 0.0
    try:
        for way in PEERS[peer](model):
            for batch, rows in shapes:
                if batch in way.batches:
                    ns, wrong = fastest(
                        way.prepare(model.rows[:rows], batch), model.want[:rows], budget
                    )
                    timings.append(
                        {"batch": batch, "ns": ns, "way": way.name, "python": way.from_python}
                    )
                    worst = max(worst, wrong)
    except NotLoaded as reason:
        if peer == "origin":
            raise
        return {"peer": peer, "remark": str(reason)}
    remark = (
        f"is timed, though up to {worst:.2%} of its answers differ from the origin's"
        if worst
        else ""
    )
    return {"peer": peer, "timings": timings, "remark": remark}


def main() -> object:
    match sys.argv[1:]:
        case ["models", data]:
            return describe(Path(data))
        case ["time", data, name, budget, shapes]:
            model, cells = Model.trained(name, Path(data)), json.loads(shapes)
            return [time_peer(peer, model, float(budget), cells) for peer in PEERS]
    sys.exit("usage: kernel_time.py models DATA | time DATA MODEL SECONDS '[[BATCH, ROWS], ...]'")


if __name__ == "__main__":
    # Some libraries log to standard output.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    with answer:
        json.dump(main(), answer)
