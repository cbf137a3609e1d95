"""Trains models on each NAME.csv of features in a folder, as dense and as sparse matrices.

It writes NAME.FORM, the model, and NAME.FORM.json, the library's margins for the same rows.
"""

import json
import sys
from pathlib import Path

import lightgbm
import numpy as np
import xgboost
from scipy.sparse import csr_matrix  # type: ignore[import-untyped, unused-ignore]

ROUNDS = 15


def main() -> None:
    for path in Path(sys.argv[1]).glob("*.csv"):
        dense = np.loadtxt(path, delimiter=",", dtype=np.float32)
        standard = np.nan_to_num((dense - np.nanmean(dense, 0)) / (np.nanstd(dense, 0) + 1e-6))
        y = standard @ np.random.default_rng(0).normal(size=dense.shape[1])
        margins = {}
        for form, x in {"dense": dense, "sparse": csr_matrix(dense)}.items():
            data = xgboost.DMatrix(x, y)
            model = xgboost.train({"max_depth": 4, "nthread": 1}, data, ROUNDS)
            path.with_suffix(f".{form}").write_bytes(model.save_raw("json"))
            margins[form] = model.predict(data, output_margin=True)
        settings = {"num_leaves": 8, "min_data_in_leaf": 5, "num_threads": 1, "verbose": -1}
        booster = lightgbm.train(settings, lightgbm.Dataset(csr_matrix(dense), y), ROUNDS)
        booster.save_model(path.with_suffix(".lightgbm"))
        margins["lightgbm"] = np.asarray(booster.predict(csr_matrix(dense), raw_score=True))
        for form, values in margins.items():
            path.with_suffix(f".{form}.json").write_text(json.dumps(values.tolist()))


if __name__ == "__main__":
    main()
