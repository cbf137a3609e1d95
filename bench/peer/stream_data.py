"""Writes a stream of the stream section as CSV, with its label last: stream_data.py NAME DATA OUT.

The generated ones come from River's own generators. NAME may end in ":SEED".
"""

import math
import random
import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from river.datasets import synth

Row = tuple[dict[Any, Any], Any]


def blend(concepts: list[Iterable[Row]], rows: int, width: int, seed: int) -> Iterator[Row]:
    """Gives each concept an equal stretch, and passes to the next over about width rows."""
    sources, draw = [iter(concept) for concept in concepts], random.Random(seed)
    stretch = rows // len(concepts)
    for row in range(rows):
        change = min(max(round(row / stretch), 1), len(concepts) - 1)
        later = draw.random() < (1 + math.tanh(2 * (row - change * stretch) / width)) / 2
        yield next(sources[change - 1 + later])


def agrawal(rows: int, width: int, seed: int) -> Iterator[Row]:
    functions = random.Random(seed).sample(range(7), 4)  # the others hardly have a second class
    concepts: list[Iterable[Row]] = [
        synth.Agrawal(classification_function=f, perturbation=0.05, seed=seed * 10 + f)
        for f in functions
    ]
    for x, y in blend(concepts, rows, width, seed):
        yield x | {name: f"{name}{x[name]}" for name in ("car", "zipcode")}, y


def generate(name: str, seed: int) -> Iterable[Row]:
    rows = 30_000
    match name:
        case "abrupt":
            return agrawal(rows, 1, seed)
        case "gradual":
            return agrawal(rows, 4_000, seed + 100)
        case "million":
            return agrawal(1_000_000, 10_000, seed + 200)
        case "sea":
            variants = (0, 3, 2, 1)
            return blend([synth.SEA(v, noise=0.1, seed=seed + v) for v in variants], rows, 1, seed)
        case "hyperplane":
            return islice(synth.Hyperplane(seed, n_drift_features=5, mag_change=0.001), rows)
        case "friedman":
            return islice(synth.FriedmanDrift("gra", (10_000, 20_000), seed=seed), rows)
    raise ValueError(f"no stream {name}")


def table(name: str, seed: int, data: Path) -> pd.DataFrame:
    path = data / f"{name}.csv.gz"
    if path.exists():
        return pd.read_csv(path).drop(columns="light", errors="ignore")
    frame = pd.DataFrame([*x.values(), y * 1] for x, y in generate(name, seed))
    frame.columns = pd.Index([*(f"x{i}" for i in range(frame.shape[1] - 1)), "label"])
    return frame


if __name__ == "__main__":
    name, _, seed = sys.argv[1].partition(":")
    table(name, int(seed or 1), Path(sys.argv[2])).to_csv(
        sys.argv[3], index=False, float_format="%.7g"
    )
