"""Times scikit-learn's TfidfVectorizer.transform on the sms_spam data set, and prints JSON."""

import csv
import gzip
import json
import sys
import time
from typing import Any

import numpy as np
import sklearn
from sklearn.feature_extraction.text import TfidfVectorizer


def measure(data: str, fitted_rows: int, passes: int, settings: dict[str, Any]) -> dict[str, Any]:
    """Returns the texts, their features, and the least CPU time per text in either width of float."""
    with gzip.open(data, "rt", encoding="utf-8", newline="") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    settings["ngram_range"] = tuple(settings["ngram_range"])
    timings = []
    for dtype in (np.float32, np.float64):
        vectorizer = TfidfVectorizer(dtype=dtype, **settings).fit(texts[:fitted_rows])
        for _ in range(passes):
            start = time.process_time_ns()
            rows = vectorizer.transform(texts)
            timings.append((time.process_time_ns() - start) / len(texts))
    rows.sort_indices()
    return {
        "version": sklearn.__version__,
        "ns": min(timings),
        "texts": texts,
        "width": rows.shape[1],
        "starts": rows.indptr.tolist(),
        "indexes": rows.indices.tolist(),
        "values": rows.data.tolist(),
    }


if __name__ == "__main__":
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)
    match sys.argv[1:]:
        case [data, fitted_rows, passes, settings]:
            print(json.dumps(measure(data, int(fitted_rows), int(passes), json.loads(settings))))
        case _:
            sys.exit("usage: sms.py DATA FITTED_ROWS PASSES SETTINGS")
