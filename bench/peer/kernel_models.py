"""Trains the models of the kernel table, and saves each with rows to score and its library's answers."""

import csv
import gzip
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

ROWS = 16384
SEED = 1
WIDE_ROWS, WIDE_NUMBERS, WIDE_CATEGORIES = 50_000, 80, 20

Rows = NDArray[np.float32]
Answers = NDArray[np.float64]


@dataclass
class Data:
    rows: Rows
    labels: NDArray[np.intp]
    categorical: list[int]


def public(name: str, folder: Path) -> Data:
    with gzip.open(folder / f"{name}.csv.gz", "rt") as file:
        lines = list(csv.reader(file))[1:]
    labels = np.unique([line[-1] for line in lines], return_inverse=True)[1]
    return Data(np.array([line[:-1] for line in lines], dtype=np.float32), labels, [])


def wide(_: Path) -> Data:
    """Every feature has some effect, alone and with its neighbour. A tenth of all values are missing."""
    random = np.random.default_rng(SEED)
    numbers = random.normal(size=(WIDE_ROWS, WIDE_NUMBERS))
    sizes = np.geomspace(3, 200, WIDE_CATEGORIES).astype(int)
    codes = (random.random((WIDE_ROWS, WIDE_CATEGORIES)) ** 2 * sizes).astype(
        int
    )  # low codes are common
    by_code = [
        random.normal(size=size)[column] for size, column in zip(sizes, codes.T, strict=True)
    ]
    effects = np.column_stack([np.sin(numbers + random.normal(size=WIDE_NUMBERS)), *by_code])
    weights = random.exponential(0.4, effects.shape[1])
    margins = (effects + effects * np.roll(effects, 1, axis=1)) @ weights + random.logistic(
        size=WIDE_ROWS
    )
    rows = np.column_stack([numbers, codes]).astype(np.float32)
    rows[random.random(rows.shape) < 0.1] = np.nan
    return Data(
        rows,
        (margins > np.median(margins)).astype(np.intp),
        list(range(WIDE_NUMBERS, rows.shape[1])),
    )


def xgboost(data: Data, folder: Path, depth: int, rounds: int) -> Answers:
    import xgboost as xgb

    settings: dict[str, object] = {
        "objective": "binary:logistic",
        "max_depth": depth,
        "learning_rate": 0.1,
    }
    if data.labels.max() > 1:
        settings |= {"objective": "multi:softprob", "num_class": int(data.labels.max()) + 1}
    booster = xgb.train(settings, xgb.DMatrix(data.rows, data.labels), rounds)
    booster.save_model(folder / "model.json")
    return np.asarray(booster.inplace_predict(data.rows[:ROWS]), dtype=np.float64)


def lightgbm(data: Data, folder: Path, leaves: int, rounds: int) -> Answers:
    import lightgbm as lgb

    settings = {
        "objective": "binary",
        "num_leaves": leaves,
        "seed": SEED,
        "force_col_wise": True,
        "verbosity": -1,
    }
    booster = lgb.train(
        settings, lgb.Dataset(data.rows, data.labels, categorical_feature=data.categorical), rounds
    )
    booster.save_model(folder / "model.txt")
    return np.asarray(booster.predict(data.rows[:ROWS]), dtype=np.float64)


def catboost(data: Data, folder: Path, depth: int, rounds: int) -> Answers:
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(
        depth=depth,
        iterations=rounds,
        random_seed=SEED,
        thread_count=1,
        silent=True,
        allow_writing_files=False,
    )
    model.fit(data.rows, data.labels)
    model.save_model(str(folder / "model.json"), format="json")
    model.save_model(str(folder / "origin.cbm"))
    return np.asarray(model.predict_proba(data.rows[:ROWS])[:, 1], dtype=np.float64)


def forest(data: Data, folder: Path, trees: int) -> Answers:
    from skl2onnx import to_onnx
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(trees, random_state=SEED).fit(data.rows, data.labels)
    (folder / "origin.pickle").write_bytes(pickle.dumps(model))
    graph = to_onnx(model, data.rows[:1], name="forest", options={"zipmap": False})
    (folder / "model.onnx").write_bytes(graph.SerializeToString())
    return np.asarray(model.predict_proba(data.rows[:ROWS])[:, 1], dtype=np.float64)


@dataclass
class Recipe:
    title: str
    library: str
    data: Callable[[Path], Data]
    fit: Callable[[Data, Path], Answers]

    def train(self, data_folder: Path, folder: Path) -> None:
        """Writes the model, rows.f32 and want.f64. Both are little-endian and row after row."""
        data = self.data(data_folder)
        self.fit(data, folder).astype("<f8").tofile(folder / "want.f64")
        data.rows[:ROWS].astype("<f4").tofile(folder / "rows.f32")


magic, letter = partial(public, "magic"), partial(public, "letter")

RECIPES = {
    "xgboost6": Recipe("XGBoost, depth 6", "XGBoost", magic, partial(xgboost, depth=6, rounds=500)),
    "xgboost8": Recipe("XGBoost, depth 8", "XGBoost", magic, partial(xgboost, depth=8, rounds=500)),
    "lightgbm31": Recipe(
        "LightGBM, 31 leaves", "LightGBM", magic, partial(lightgbm, leaves=31, rounds=500)
    ),
    "lightgbm255": Recipe(
        "LightGBM, 255 leaves", "LightGBM", magic, partial(lightgbm, leaves=255, rounds=200)
    ),
    "catboost6": Recipe(
        "CatBoost, depth 6", "CatBoost", magic, partial(catboost, depth=6, rounds=500)
    ),
    "forest": Recipe("Random forest", "scikit-learn", magic, partial(forest, trees=100)),
    "classes26": Recipe(
        "XGBoost, 26 classes", "XGBoost", letter, partial(xgboost, depth=6, rounds=100)
    ),
    "wide": Recipe(
        "LightGBM, 100 features", "LightGBM", wide, partial(lightgbm, leaves=63, rounds=300)
    ),
}
