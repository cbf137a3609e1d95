"""Trains XGBoost and LightGBM on CSV files whose last column is the label.

Usage: train_and_predict.py FOLDER CSV...

For NAME.csv.gz, FOLDER gets NAME.xgboost.json, NAME.lightgbm.txt, NAME.rows.jsonl (the
features, with the row's number as id) and NAME.expected.jsonl (each library's own answers).
"""

import json
import sys
from pathlib import Path

import lightgbm
import pandas as pd  # type: ignore[import-untyped, unused-ignore]
import xgboost

TRAINING_ROWS = 8000
TREES = 60


def train(source: Path, folder: Path) -> None:
    name = source.name.split(".")[0]
    table = pd.read_csv(source, float_precision="round_trip")
    x, y = table.iloc[:, :-1], table.iloc[:, -1]
    x = x.astype(dict.fromkeys(x.select_dtypes(exclude="number").columns, "category"))
    train_x, train_y = x[:TRAINING_ROWS], y[:TRAINING_ROWS]

    xgb = xgboost.train(
        {"objective": "binary:logistic", "max_depth": 6, "nthread": 1},
        xgboost.DMatrix(train_x, train_y, enable_categorical=True),
        TREES,
    )
    xgb.save_model(folder / f"{name}.xgboost.json")
    lgb = lightgbm.train(
        {"objective": "binary", "num_threads": 1, "verbose": -1},
        lightgbm.Dataset(train_x, train_y),
        TREES,
    )
    lgb.save_model(folder / f"{name}.lightgbm.txt")

    answers = pd.DataFrame(
        {
            "xgboost_margin": xgb.inplace_predict(x, predict_type="margin"),
            "xgboost_prediction": xgb.inplace_predict(x),
            "lightgbm_margin": lgb.predict(x, raw_score=True, num_threads=1),
            "lightgbm_prediction": lgb.predict(x, num_threads=1),
        }
    )
    # pandas would round to 15 digits.
    lines = (json.dumps(row) + "\n" for row in answers.to_dict(orient="records"))
    (folder / f"{name}.expected.jsonl").write_text("".join(lines))
    rows = x.reset_index(names="id")
    rows.to_json(folder / f"{name}.rows.jsonl", orient="records", lines=True)


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        train(Path(argument), Path(sys.argv[1]))
