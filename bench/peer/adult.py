"""Times scikit-learn's ColumnTransformer.transform on the adult data set, saves its rows, and prints JSON."""

import json
import sys
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from scipy import sparse
from sklearn import preprocessing as pre
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

LABEL = "income_over_50k"


def featurizers(case: str) -> tuple[Any, Any]:
    """Returns the featurizer for numbers, and the one for categories."""
    match case:
        case "one_hot":
            numbers = make_pipeline(SimpleImputer(strategy="median"), pre.StandardScaler())
            return numbers, pre.OneHotEncoder(handle_unknown="ignore", dtype=np.float32)
        case "ordinal":
            codes = pre.OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=np.nan, dtype=np.float32
            )
            return "passthrough", codes
        case _:
            return pre.KBinsDiscretizer(10, encode="ordinal"), pre.TargetEncoder()


def measure(data: str, case: str, passes: int, out: str) -> dict[str, Any]:
    """Returns the least CPU time per row, over the ways in which pandas can hold strings."""
    table = pd.read_csv(data)
    labels = table.pop(LABEL)
    numbers = list(table.select_dtypes("number"))
    names = [name for name in table if name not in numbers]
    timings = []
    for dtype in ("str", "category", "object"):
        frame = table.astype(dict.fromkeys(names, dtype))
        for_numbers, for_names = featurizers(case)
        transformer = ColumnTransformer(
            [("numbers", for_numbers, numbers), ("names", for_names, names)]
        )
        transformer.fit(frame, labels)
        for _ in range(passes):
            start = time.process_time_ns()
            rows = transformer.transform(frame)
            timings.append((time.process_time_ns() - start) / len(frame))
    np.asarray(rows.toarray() if sparse.issparse(rows) else rows, dtype="<f4").tofile(out)
    return {"version": sklearn.__version__, "ns": min(timings), "numbers": numbers, "names": names}


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Bins whose width")
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    match sys.argv[1:]:
        case [data, case, passes, out]:
            print(json.dumps(measure(data, case, int(passes), out)))
        case _:
            sys.exit("usage: adult.py DATA CASE PASSES OUT")
