"""Keeps trained models and compiled peers, each under a hash of what it was made from."""

import hashlib
import os
import pickle
import platform
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import kernel_models
import numpy as np
from kernel_models import RECIPES, ROWS, Answers, Recipe, Rows

CACHE = Path(sys.prefix) / "made"  # inside the environment, so that other versions start afresh


def cached(name: str, inputs: list[bytes], make: Callable[[Path], object]) -> Path:
    """Returns a folder that make has filled. One that was interrupted is never seen."""
    digest = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in inputs)).hexdigest()
    folder = CACHE / f"{name}-{digest[:16]}"
    if not folder.exists():
        print(f"making {name}, once", file=sys.stderr, flush=True)
        partial = folder.with_name(f"{folder.name}.{os.getpid()}")
        partial.mkdir(parents=True)
        try:
            make(partial)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return folder


def this_cpu() -> bytes:
    """Compiled code uses every instruction that the CPU has."""
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next(
        (line for line in lines if line.startswith(("flags", "Features"))), platform.machine()
    ).encode()


@dataclass
class Model:
    name: str
    recipe: Recipe
    folder: Path

    @staticmethod
    def trained(name: str, data: Path) -> "Model":
        sources = [Path(kernel_models.__file__), data / "magic.csv.gz", data / "letter.csv.gz"]
        folder = cached(
            name, [path.read_bytes() for path in sources], lambda to: RECIPES[name].train(data, to)
        )
        return Model(name, RECIPES[name], folder)

    @cached_property
    def file(self) -> Path:
        """The file that Windrow loads."""
        return next(self.folder.glob("model.*"))

    @cached_property
    def rows(self) -> Rows:
        return np.fromfile(self.folder / "rows.f32", "<f4").reshape(ROWS, -1)

    @cached_property
    def want(self) -> Answers:
        return np.fromfile(self.folder / "want.f64", "<f8").reshape(ROWS, -1)

    @cached_property
    def origin(self) -> Any:
        """The model in the library that trained it."""
        match self.recipe.library:
            case "XGBoost":
                import xgboost

                return xgboost.Booster({"nthread": 1}, model_file=self.file)
            case "LightGBM":
                import lightgbm

                return lightgbm.Booster(model_file=self.file)
            case "CatBoost":
                import catboost

                return catboost.CatBoostClassifier().load_model(str(self.folder / "origin.cbm"))
        return pickle.loads((self.folder / "origin.pickle").read_bytes())

    def derived(self, what: str, settings: object, make: Callable[[Path], object]) -> Path:
        """Returns a cached folder of something made from this model."""
        return cached(
            f"{self.name}-{what}",
            [self.file.read_bytes(), repr(settings).encode(), this_cpu()],
            make,
        )
