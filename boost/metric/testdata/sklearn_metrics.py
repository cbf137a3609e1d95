"""Write sklearn.json: scikit-learn's metrics on synthetic predictions, many of them tied.

python boost/metric/testdata/sklearn_metrics.py
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn import metrics

Array = NDArray[np.float64]
ROWS = 80


def recall_at(labels: Any, scores: Array, weights: Any, level: float) -> float:
    rates, recalls, _ = metrics.roc_curve(
        labels, scores, sample_weight=weights, drop_intermediate=False
    )
    return float(recalls[rates <= level].max())


def classification(labels: Array, predictions: Array, weights: Any) -> dict[str, Any]:
    table = (
        predictions if predictions.ndim == 2 else np.column_stack([1 - predictions, predictions])
    )
    classes = list(range(table.shape[1]))
    binary = len(classes) == 2
    scores, chosen = table[:, 1] if binary else table, table.argmax(axis=1)
    by: dict[str, Any] = {"sample_weight": weights}
    found = {
        "logloss": metrics.log_loss(labels, table, **by),
        "auc": metrics.roc_auc_score(labels, scores, multi_class="ovr", **by),
        "pr_auc": metrics.average_precision_score(labels, scores, **by),
        "accuracy": metrics.accuracy_score(labels, chosen, **by),
        "error": metrics.zero_one_loss(labels, chosen, **by),
        "f1": metrics.f1_score(labels, chosen, average="binary" if binary else "macro", **by),
    }
    for level in 0.01, 0.25:
        each = [recall_at(labels == k, table[:, k], weights, level) for k in classes[binary:]]
        found[f"recall_at_fpr@{level}"] = np.mean(each)
    whole = np.ones(ROWS) if weights is None else weights
    return {
        "scores": found,
        "confusion": metrics.confusion_matrix(labels, chosen, **by).tolist(),
        "classLogLoss": [
            metrics.log_loss(labels, table, sample_weight=whole * (labels == k)) for k in classes
        ],
    }


def regression(labels: Array, predictions: Array, weights: Any) -> dict[str, Any]:
    by: dict[str, Any] = {"sample_weight": weights}
    return {
        "scores": {
            "rmse": metrics.root_mean_squared_error(labels, predictions, **by),
            "mae": metrics.mean_absolute_error(labels, predictions, **by),
            "r2": metrics.r2_score(labels, predictions, **by),
            "pinball@0.9": metrics.mean_pinball_loss(labels, predictions, alpha=0.9, **by),
            "poisson_deviance": metrics.mean_poisson_deviance(labels, predictions, **by),
        }
    }


def main() -> None:
    random = np.random.default_rng(1)
    chances = random.uniform(0, 1, ROWS).round(3)
    outcomes = (random.uniform(0, 1, ROWS) < chances).astype(np.float64)
    tied = chances.round(1)
    tied[:2] = 1 - outcomes[:2]  # certain, and wrong
    table = random.multinomial(8, [0.25] * 4, ROWS) / 8
    classes = np.array([random.choice(4, p=0.8 * row + 0.05) for row in table], dtype=np.float64)
    means = random.gamma(2, 1, ROWS).round(2)
    problems = [
        ("binary", classification, outcomes, chances),
        ("binary with ties", classification, outcomes, tied),
        ("binary in two columns", classification, outcomes, np.column_stack([1 - tied, tied])),
        ("four classes with ties", classification, classes, table),
        ("counts", regression, random.poisson(means).astype(np.float64), means),
    ]
    cases = []
    for name, measure, labels, predictions in problems:
        for weights in None, random.choice([0, 0.25, 1, 1.5, 7], ROWS):
            sample = {
                "predictions": predictions.ravel().tolist(),
                "labels": labels.tolist(),
                "weights": None if weights is None else weights.tolist(),
            }
            cases.append(
                json.dumps({"name": name, "sample": sample} | measure(labels, predictions, weights))
            )
    text = f'{{"sklearn": "{sklearn.__version__}", "cases": [\n' + ",\n".join(cases) + "\n]}\n"
    Path(__file__).with_name("sklearn.json").write_text(text)


if __name__ == "__main__":
    main()
