"""Replays a CSV file, whose label is last, with late labels, and prints losses as JSON.

    stream.py run FILE METHOD [ROWS]        a peer or a baseline, on the first ROWS rows
    stream.py score FILE PREDICTIONS DELAY  what windrow backtest wrote

With a delay of d, the prediction for row j may use the labels up to row j - d. What a peer has
learnt after k labels does not depend on d, so one pass serves every delay.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xgboost as xgb
from numpy.typing import NDArray
from river import compose, forest, linear_model, multiclass, optim, preprocessing, tree

DELAYS = (500, 1)
LEAST_PROBABILITY = 1e-3  # or one certain mistake would decide a whole stream
Floats = NDArray[np.float64]
# Predictions by delay, NaN where there is none, and the CPU seconds that one delay takes.
Run = tuple[dict[int, Floats], float]


class Stream:
    def __init__(self, path: str, rows: int | None = None) -> None:
        self.features = pd.read_csv(path, nrows=rows)
        label = self.features.pop(self.features.columns[-1])
        self.classes: list[Any] = sorted(label.unique()) if label.nunique() <= 26 else []
        self.labels = np.array(np.searchsorted(self.classes, label) if self.classes else label)
        # A row's truth has the shape of its prediction.
        self.truth: Floats = (
            np.eye(len(self.classes))[self.labels] if self.classes else self.labels[:, None] * 1.0
        )
        if "timestamp" in self.features:
            at = pd.to_datetime(self.features.pop("timestamp")).dt
            self.features["hour"], self.features["day_of_week"] = at.hour, at.day_of_week
        self.names = list(self.features.select_dtypes(exclude="number").columns)
        self.features[self.names] = self.features[self.names].fillna("none").astype("category")

    def blank(self) -> dict[int, Floats]:
        return {delay: np.full(self.truth.shape, np.nan) for delay in DELAYS}

    def loss(self, predictions: Floats, delay: int) -> float:
        """Every row from the first that can know a label is scored. One with no prediction gets
        the mean label, or the classes' shares, among the labels known by then."""
        known = np.cumsum(self.truth, axis=0)[:-delay] + (1 if self.classes else 0)
        prior = known / (np.arange(1, len(known) + 1)[:, None] + len(self.classes))
        given, truth = predictions[delay:], self.truth[delay:]
        given = np.where(np.isnan(given), prior, given)
        if not self.classes:
            return float(np.sqrt(np.mean((given - truth) ** 2)))
        return float(-np.mean(np.log(np.maximum((given * truth).sum(axis=1), LEAST_PROBABILITY))))


def river_model(s: Stream, method: str) -> Any:
    """River's defaults. Trees split names as names; linear parts get scaled numbers."""
    scaled: Any = compose.SelectType(float) | preprocessing.StandardScaler()
    named: Any = compose.SelectType(str)
    shared: dict[str, Any] = {"nominal_attributes": s.names, "seed": 1}
    match method.removesuffix("-named"), len(s.classes):
        case "forest", 0:
            return scaled | forest.ARFRegressor(**shared)
        case "forest", _:
            return forest.ARFClassifier(**shared)
        case "tree", 0:
            return scaled | tree.HoeffdingAdaptiveTreeRegressor(**shared)
        case "tree", _:
            return tree.HoeffdingAdaptiveTreeClassifier(**shared)
    features = scaled + (named | preprocessing.OneHotEncoder(drop_zeros=True))
    if not s.classes:
        # At the default rate, a column that has long been constant makes it diverge.
        return features | linear_model.LinearRegression(optim.AdaGrad(10))
    binary = linear_model.LogisticRegression()
    return features | (binary if len(s.classes) == 2 else multiclass.OneVsRestClassifier(binary))


def river(s: Stream, method: str) -> Run:
    """The forest runs compiled only if it has no names, so it gets their codes. That is ten times
    as fast, and no less accurate."""
    if method == "forest-named" and not s.names:
        return s.blank(), 0.0
    if method == "forest" and s.names:
        s.features[s.names] = s.features[s.names].apply(lambda column: column.cat.codes)
        s.names = []
    frame = s.features.astype({c: float for c in s.features if c not in s.names})
    if method == "linear" and "hour" in frame:  # a clock is no straight line
        frame = frame.astype({"hour": str, "day_of_week": str})
    rows, labels = frame.to_dict("records"), s.labels.tolist()
    model, out, seconds = river_model(s, method), s.blank(), 0.0
    predict = model.predict_proba_one if s.classes else model.predict_one
    for known, (x, y) in enumerate(zip(rows, labels, strict=True)):
        start = time.process_time()
        model.learn_one(x, y)
        for delay in sorted(DELAYS):
            if known + delay >= len(rows):
                break
            p = predict(rows[known + delay])
            if delay == min(DELAYS):
                seconds += time.process_time() - start
            if not s.classes:
                out[delay][known + delay] = p
            elif sum(p.values()) > 0:
                out[delay][known + delay] = [p.get(c, 0) for c in range(len(s.classes))]
    return out, seconds


def retrained(s: Stream, window: int, until: int) -> Run:
    """XGBoost on the latest labels: after 250, after 500, and then after every 1,000."""
    settings: dict[str, Any] = {"max_depth": 6, "learning_rate": 0.1, "nthread": 1}
    if len(s.classes) == 2:
        settings["objective"] = "binary:logistic"
    elif s.classes:
        settings |= {"objective": "multi:softprob", "num_class": len(s.classes)}
    rows, out, start = len(s.labels), s.blank(), time.process_time()
    times = [250, 500, *range(1000, min(rows, until + 1), 1000)]
    for known, later in zip(times, [*times[1:], rows], strict=True):
        part = slice(max(0, known - window), known)
        if np.ptp(s.labels[part]) > 0 or known == times[0]:
            matrix = xgb.QuantileDMatrix(s.features[part], s.labels[part], enable_categorical=True)
            booster = xgb.train(settings, matrix, 100)
        for delay in DELAYS:
            served = slice(known + delay - 1, later + delay - 1)
            if count := len(s.labels[served]):
                p = booster.inplace_predict(s.features[served]).reshape(count, -1)
                out[delay][served] = np.hstack([1 - p, p]) if len(s.classes) == 2 else p
    return out, time.process_time() - start


def last_label(s: Stream) -> Run:
    """A class gets as its probability the share of the time that this guess has been right."""
    out = s.blank()
    for delay in DELAYS:
        last = s.truth[:-delay]
        if s.classes:
            hits = np.cumsum(s.labels[delay:] == s.labels[:-delay])
            share = np.full(len(last), 1 / len(s.classes))
            share[delay:] = ((hits + 1) / (np.arange(len(hits)) + 3))[:-delay]
            last = np.where(last > 0, share[:, None], (1 - share[:, None]) / (len(s.classes) - 1))
        out[delay][delay:] = last
    return out, 0.0


METHODS: dict[str, Callable[[Stream], Run]] = {
    **{name: partial(river, method=name) for name in ("forest", "forest-named", "tree", "linear")},
    "last": last_label,
    "frozen": partial(retrained, window=2000, until=2000),
    "xgboost-all": partial(retrained, window=sys.maxsize, until=sys.maxsize - 1),
    "xgboost-recent": partial(retrained, window=4000, until=sys.maxsize - 1),
}


def run(path: str, method: str, rows: str = "0") -> dict[str, object]:
    s = Stream(path, int(rows) or None)
    predictions, seconds = METHODS[method](s)
    losses = {delay: s.loss(p, delay) for delay, p in predictions.items()}
    return {"Losses": losses, "Rows": len(s.labels), "Seconds": seconds}


def score(path: str, predictions: str, delay: str) -> dict[str, object]:
    s = Stream(path)
    given, places = s.blank()[1], {str(name): i for i, name in enumerate(s.classes)}
    fields: dict[str, Any] = {}
    with open(predictions, encoding="utf-8") as lines:
        for row, line in zip(given, lines, strict=True):
            fields |= json.loads(line)  # the classes are given only when they change
            if isinstance(p := fields["prediction"], list):
                row[:] = 0
                row[[places[str(name)] for name in fields["classes"]]] = p
            elif p is not None:
                row[:] = [1 - p, p] if s.classes else p
    return {"Losses": {delay: s.loss(given, int(delay))}, "Rows": len(s.labels)}


if __name__ == "__main__":
    print(json.dumps(run(*sys.argv[2:]) if sys.argv[1] == "run" else score(*sys.argv[2:])))
