"""Score each exported model in a folder with XGBoost, and print the predictions as JSON."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost


def predict(path: Path) -> list[float]:
    booster = xgboost.Booster(model_file=path)
    booster.set_param({"nthread": 1})
    case = json.loads(path.with_suffix(".rows").read_text(encoding="utf-8"))
    columns = [np.array(column, dtype=np.float32) for column in case["columns"]]
    headers = booster.feature_names or range(len(columns))
    frame = pd.DataFrame(dict(zip(headers, columns, strict=True)))
    if not any(case["categories"]):
        matrix = xgboost.DMatrix(frame.to_numpy(), feature_names=booster.feature_names)
        return [float(x) for x in booster.predict(matrix).ravel()]
    for name, names in zip(frame.columns, case["categories"], strict=True):
        if names:
            # In another order than the model's, so that XGBoost must go by the exported names.
            values = frame[name].map(dict(enumerate(names)))
            frame[name] = pd.Categorical(values, categories=names[::-1])
    matrix = xgboost.DMatrix(frame, enable_categorical=True)
    return [float(x) for x in booster.predict(matrix).ravel()]


print(json.dumps({path.stem: predict(path) for path in Path(sys.argv[1]).glob("*.json")}))
