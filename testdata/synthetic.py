"""Synthetic rows for generate.py, and the description of a case."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd  # type: ignore[import-untyped, unused-ignore]

TRAINING_ROWS = 600
# The first rows of a case, which get contributions.
EXPLAINED_ROWS = 6
# LightGBM takes any smaller magnitude for zero.
ZERO_BAND = float(np.float32(1e-35))
ODD_NUMBERS = [0.0, ZERO_BAND, -ZERO_BAND, 1e-36, -1e-36, 2e-35, -2e-35, 3e38, -3e38]
ODD_CODES = [-1.0, -0.5, 0.5, 2.9, 1000.0, 2.0**24, 3e9]

Row = dict[str, Any]


@dataclass
class Column:
    """A feature: numbers, codes from 0, or a pandas category with names."""

    name: str
    codes: int = 0
    names: Any = None
    ordered: bool = False
    # The library hashes the names, so it takes unseen ones, but no missing value.
    hashed: bool = False


def numbers() -> list[Column]:
    return [Column("a"), Column("b"), Column("c")]


@dataclass
class Recipe:
    """How to train one case. The label is a kind that make_labels knows."""

    name: str
    label: str
    params: dict[str, Any]
    columns: list[Column] = field(default_factory=numbers)
    suffix: str = "json"
    named: bool = True
    stop_early: bool = False
    # XGBoost's and LightGBM's contributions are kept only if this is set.
    explained: bool = False
    # Written only with --wide.
    wide: bool = False
    # Further keys of case.json: the options to load with, or the word that refuses.
    extra: dict[str, Any] = field(default_factory=dict)


def make_frame(columns: list[Column], rng: np.random.Generator) -> tuple[Any, Any]:
    """Return training rows, with gaps and zeros, and a signal that every column adds to."""
    data: dict[str, Any] = {}
    signal = rng.normal(scale=0.5, size=TRAINING_ROWS)
    for place, column in enumerate(columns):
        levels = column.codes if column.names is None else len(column.names)
        # The first column has no gaps, which changes how LightGBM treats one.
        gaps = rng.random(TRAINING_ROWS) < (0.1 if place and not column.hashed else 0)
        if levels == 0:
            values = rng.normal(size=TRAINING_ROWS).round(3) * (rng.random(TRAINING_ROWS) > 0.2)
            signal += np.where(gaps, 1, np.sign(values) + values / 2)
            data[column.name] = np.where(gaps, np.nan, values)
            continue
        codes = np.where(gaps, -1, rng.integers(levels, size=TRAINING_ROWS))
        signal += rng.permutation(np.linspace(-2, 2, levels + 1))[codes]
        if column.names is None:
            data[column.name] = np.where(gaps, np.nan, codes)
        elif column.hashed:
            data[column.name] = [column.names[code] for code in codes]
        else:
            data[column.name] = pd.Categorical.from_codes(codes, column.names, column.ordered)
    return pd.DataFrame(data), signal


def make_labels(kind: str, signal: Any) -> Any:
    grades = np.digitize(signal, np.quantile(signal, [0.3, 0.8]))
    return {
        "real": signal,
        "positive": np.exp(signal / 3),
        "fraction": 1 / (1 + np.exp(-signal)),
        "binary": signal > 0.5,
        "never": signal * 0,
        "classes": grades,
        "ranks": grades > 0,
        "targets": np.c_[signal, signal**2],
        "tags": np.c_[signal > 0, abs(signal) > 1],
    }[kind].astype(float)


def make_rows(
    columns: list[Column], splits: list[float], width: Any, count: int, rng: np.random.Generator
) -> list[Row]:
    """Return rows to score, rich in values on a threshold and one step either side."""
    steps = [float(np.nextafter(width(x), width(to))) for x in splits for to in (x, -3e38, 3e38)]

    def pick(values: list[Any]) -> Any:
        return values[rng.integers(len(values))]

    def value(column: Column) -> Any:
        if rng.random() < 0.12 and not column.hashed:
            return None
        if column.names is not None:
            names = [int(x) if isinstance(x, float) and x % 1 == 0 else x for x in column.names]
            unseen = names[0] + "2" if isinstance(names[0], str) else 77
            return pick(names if isinstance(names[0], bool) else [*names, unseen])
        if column.codes:
            return pick(ODD_CODES) if rng.random() < 0.25 else int(rng.integers(column.codes))
        return pick(pick([ODD_NUMBERS, steps or [0.0], [round(rng.normal(), 3)]]))

    return [{column.name: value(column) for column in columns} for _ in range(count)]


def to_frame(columns: list[Column], rows: list[Row]) -> Any:
    """Return rows as the library takes them. An unseen name becomes a missing value."""
    data: dict[str, Any] = {}
    for column in columns:
        values = [row[column.name] for row in rows]
        if column.names is None:
            data[column.name] = np.array(values, dtype=float)
        elif column.hashed:
            data[column.name] = values
        else:
            names = list(column.names)
            codes = [names.index(x) if x in names else -1 for x in values]
            data[column.name] = pd.Categorical.from_codes(codes, column.names, column.ordered)
    return pd.DataFrame(data)


@dataclass
class Trained:
    """A saved model. answer gives the margins, outputs and leaves of a frame."""

    file: str
    splits: list[float]
    answer: Callable[[Any], tuple[Any, Any, Any]]
    # Further columns of expected.jsonl, for the first rows or all.
    more: Callable[[Any], dict[str, list[Any]]] = lambda _: {}
