"""Trains the demo's and the examples' models on labelled payments from standard input."""

import sys
from pathlib import Path

import lightgbm
import pandas as pd  # type: ignore[import-untyped, unused-ignore]
import xgboost

DEMO = Path(__file__).resolve().parent.parent
EXAMPLES = DEMO.parent.parent / "examples"
SAMPLE_ROWS = 200


def fit_xgboost(x: pd.DataFrame, y: pd.Series, trees: int, depth: int) -> xgboost.Booster:
    settings = {
        "objective": "binary:logistic",
        "max_depth": depth,
        "eta": 0.2,
        "nthread": 1,
    }
    return xgboost.train(settings, xgboost.DMatrix(x, y, enable_categorical=True), trees)


def main() -> None:
    payments = pd.read_json(sys.stdin, lines=True, precise_float=True)
    payments = payments.astype({"merchant": "category", "channel": "category"})
    features = payments.drop(columns=["id", "fraud"])
    x, y = features[SAMPLE_ROWS:], payments["fraud"][SAMPLE_ROWS:]

    fit_xgboost(x, y, trees=60, depth=4).save_model(DEMO / "fraud.ubj")

    champion = fit_xgboost(x, y, trees=20, depth=3)
    champion.save_model(EXAMPLES / "models" / "fraud.json")
    settings = {"objective": "binary", "num_leaves": 8, "num_threads": 1, "verbose": -1}
    challenger = lightgbm.train(settings, lightgbm.Dataset(x, y), 20)
    challenger.save_model(EXAMPLES / "models" / "challenger.txt")

    sample = payments[:SAMPLE_ROWS].drop(columns="fraud").astype({"account_days": "Int64"})
    sample.to_json(EXAMPLES / "payments.jsonl", orient="records", lines=True)
    sample["xgboost"] = champion.inplace_predict(features[:SAMPLE_ROWS])
    sample["lightgbm"] = challenger.predict(features[:SAMPLE_ROWS])
    sample.to_csv(EXAMPLES / "payments.csv", index=False)


if __name__ == "__main__":
    main()
