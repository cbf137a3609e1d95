"""Write river.json: the rows at which River's ADWIN finds a change in generated series.

    pip install river && python model/drift/testdata/river_adwin.py

The Go test generates the same series, so only their descriptions are stored.
"""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import river
from river.drift import ADWIN

SEEDS = 10
# Each is a shape, and runs of [rows, first mean, last mean].
SERIES: list[tuple[str, str, list[tuple[int, float, float]]]] = [
    ("steady errors", "coin", [(50_000, 0.2, 0.2)]),
    ("steady rare errors", "coin", [(50_000, 0.002, 0.002)]),
    ("errors double", "coin", [(3000, 0.2, 0.2), (3000, 0.4, 0.4)]),
    ("errors halve", "coin", [(3000, 0.4, 0.4), (3000, 0.2, 0.2)]),
    ("errors rise a little", "coin", [(10_000, 0.2, 0.2), (10_000, 0.25, 0.25)]),
    ("rare errors rise", "coin", [(10_000, 0.002, 0.002), (10_000, 0.02, 0.02)]),
    ("errors creep up", "coin", [(3000, 0.1, 0.1), (6000, 0.1, 0.5)]),
    ("steady small losses", "exponential", [(50_000, 0.3, 0.3)]),
    ("steady large losses", "exponential", [(50_000, 1000, 1000)]),
    ("tiny losses double", "exponential", [(3000, 0.0001, 0.0001), (3000, 0.0002, 0.0002)]),
    ("small losses double", "exponential", [(3000, 0.3, 0.3), (3000, 0.6, 0.6)]),
    ("large losses double", "exponential", [(3000, 1000, 1000), (3000, 2000, 2000)]),
]


def values(shape: str, runs: list[tuple[int, float, float]], seed: int) -> Iterator[float]:
    state = seed
    for rows, first, last in runs:
        for row in range(rows):
            state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
            uniform, mean = (state >> 11) / 2**53, first + (last - first) * row / rows
            yield float(uniform < mean) if shape == "coin" else -mean * math.log(1 - uniform)


def detections(series: Iterator[float]) -> list[int]:
    detector, found = ADWIN(), []
    for row, x in enumerate(series, start=1):
        detector.update(x)
        if detector.drift_detected:
            found.append(row)
    return found


def main() -> None:
    cases: list[dict[str, Any]] = [
        {
            "name": name,
            "shape": shape,
            "runs": runs,
            "detections": [detections(values(shape, runs, seed)) for seed in range(SEEDS)],
        }
        for name, shape, runs in SERIES
    ]
    lines = ",\n".join(json.dumps(case) for case in cases)
    text = f'{{"river": "{river.__version__}", "series": [\n{lines}\n]}}\n'
    Path(__file__).with_name("river.json").write_text(text)


if __name__ == "__main__":
    main()
