"""Writes scikit-learn's features for the cases of sklearn_test.go, which come as JSON on standard input."""

import json
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import preprocessing as pre
from sklearn.feature_extraction import FeatureHasher
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline


def as_names(column: Any) -> list[list[str]]:
    return [[] if pd.isna(value) else [str(value)] for value in column.iloc[:, 0]]


def date_parts(column: Any) -> Any:
    """The file's times have no zone, and the test passes them on as UTC."""
    t = pd.to_datetime(column.iloc[:, 0], utc=True).dt.tz_convert("America/New_York").dt
    plain = [
        t.year,
        t.quarter,
        t.month,
        t.isocalendar().week,
        t.day,
        t.dayofyear,
        t.dayofweek + 1,
        t.hour,
    ]
    angles = [2 * np.pi * t.hour / 24, 2 * np.pi * t.day / t.days_in_month]
    return np.column_stack(plain + [wave(angle) for angle in angles for wave in (np.sin, np.cos)])


def target(kind: str, smooth: float | str = "auto") -> Any:
    folds = KFold(5) if kind == "continuous" else StratifiedKFold(5)
    return pre.TargetEncoder(target_type=kind, smooth=smooth, cv=folds)


def ordinal(**settings: int) -> Any:
    return pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan, **settings)


def one_hot(**settings: int) -> Any:
    return pre.OneHotEncoder(handle_unknown="infrequent_if_exist", **settings)


def hashed(**settings: Any) -> Any:
    return make_pipeline(
        pre.FunctionTransformer(as_names), FeatureHasher(input_type="string", **settings)
    )


PEERS: dict[str, Callable[[], Any]] = {
    "mean": lambda: SimpleImputer(strategy="mean", add_indicator=True),
    "median": lambda: SimpleImputer(strategy="median"),
    "most frequent": lambda: SimpleImputer(strategy="most_frequent"),
    "standard": pre.StandardScaler,
    "robust": pre.RobustScaler,
    "chain": lambda: make_pipeline(
        SimpleImputer(strategy="median"), pre.FunctionTransformer(np.log1p), pre.StandardScaler()
    ),
    "bins": lambda: pre.KBinsDiscretizer(10, encode="ordinal"),
    "one-hot bins": lambda: pre.KBinsDiscretizer(4, encode="onehot"),
    "ordinal": ordinal,
    "ordinal, rare": lambda: ordinal(min_frequency=100, max_categories=9),
    "one-hot": one_hot,
    "one-hot, min count": lambda: one_hot(min_frequency=300),
    "one-hot, max categories": lambda: one_hot(max_categories=5),
    "filled one-hot": lambda: make_pipeline(SimpleImputer(strategy="most_frequent"), one_hot()),
    "hash": lambda: hashed(n_features=16),
    "unsigned hash": lambda: hashed(n_features=7, alternate_sign=False),
    "binary target": lambda: target("binary"),
    "multiclass target": lambda: target("multiclass"),
    "continuous target": lambda: target("continuous"),
    "smoothed target": lambda: target("continuous", 20.0),
    "date": lambda: pre.FunctionTransformer(date_parts),
}


def main() -> None:
    """For each case, writes the training features and then the other rows', in float32, row after row."""
    warnings.simplefilter("ignore")
    for job in json.load(sys.stdin):
        table = pd.read_csv(job["Path"], float_precision="round_trip")
        training, rest = table.iloc[: job["Fitted"]], table.iloc[job["Fitted"] :]
        for case in job["Cases"]:
            peer, name = PEERS[case["Peer"]](), case["Column"].removesuffix("_gaps")
            columns = [part[[name]] for part in (training, rest)]
            if name != case["Column"]:
                columns = [
                    column[column.index % 7 != 0].reindex(column.index) for column in columns
                ]
            labels = training[case["Label"]] if case["Label"] else None
            for rows in (peer.fit_transform(columns[0], labels), peer.transform(columns[1])):
                dense = rows.toarray() if sparse.issparse(rows) else rows
                sys.stdout.buffer.write(np.asarray(dense, dtype="<f4").tobytes())


if __name__ == "__main__":
    main()
