"""Trains the demo's and the examples' models on labelled payments from standard input."""

import json
import sys
from pathlib import Path

import lightgbm
import pandas as pd  # type: ignore[import-untyped, unused-ignore]
import xgboost

DEMO = Path(__file__).resolve().parent.parent
EXAMPLES = DEMO.parent.parent / "examples"
SAMPLE_ROWS = 200
HISTORY_ROWS = 10_000


def fit_xgboost(x: pd.DataFrame, y: pd.Series, trees: int, depth: int) -> xgboost.Booster:
    settings = {
        "objective": "binary:logistic",
        "max_depth": depth,
        "eta": 0.2,
        "nthread": 1,
    }
    return xgboost.train(settings, xgboost.DMatrix(x, y, enable_categorical=True), trees)


def fit_for_dlr(x: pd.DataFrame, y: pd.Series) -> None:
    """Saves DLR metadata, and a model that takes its two matrices side by side."""
    maps: list[dict[str, int]] = []
    floats, codes = [], []
    for column in (x[name] for name in x.columns):
        if column.dtype == "category":
            maps.append({name: code for code, name in enumerate(column.cat.categories)})
            floats.append(pd.Series(float("nan"), index=column.index))
            codes.append(column.cat.codes)
        else:
            maps.append({})
            floats.append(column)
            codes.append(column.fillna(-1))
    matrix = pd.concat(floats + codes, axis=1, ignore_index=True).astype("float32")
    model = fit_xgboost(matrix, y, trees=12, depth=3)
    model.feature_names = None
    model.save_model(EXAMPLES / "models" / "fraud-dlr.json")
    transform = {
        "Input": {
            "ColumnTransform": [{"Type": "Float"}, {"Type": "CategoricalString", "Map": maps}]
        },
        "Output": {"0": {"CategoricalString": {"0": "ok", "1": "fraud"}}},
    }
    text = json.dumps({"DataTransform": transform}, indent=2)
    (EXAMPLES / "models" / "fraud-dlr.meta").write_text(text + "\n")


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
    fit_for_dlr(x, y)

    history = payments[-HISTORY_ROWS:].astype({"account_days": "Int64", "fraud": "int64"})
    history.to_csv(
        EXAMPLES / "history.csv.gz", index=False, compression={"method": "gzip", "mtime": 0}
    )

    sample = payments[:SAMPLE_ROWS].drop(columns="fraud").astype({"account_days": "Int64"})
    sample.to_json(EXAMPLES / "payments.jsonl", orient="records", lines=True)
    sample["xgboost"] = champion.inplace_predict(features[:SAMPLE_ROWS])
    sample["lightgbm"] = challenger.predict(features[:SAMPLE_ROWS])
    sample.to_csv(EXAMPLES / "payments.csv", index=False)


if __name__ == "__main__":
    main()
