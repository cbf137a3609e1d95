"""Write sklearn.json: linear models that scikit-learn fitted to synthetic rows.

    python boost/linear/testdata/sklearn_fits.py

Each case states its penalties on the mean loss, and converts them to the estimator's own terms.
"""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn import linear_model

ROWS = 200
EXACT = {"tol": 1e-13, "max_iter": 1_000_000}


def estimator(objective: str, l1: float, l2: float, total: float) -> Any:
    if objective == "squared" and l1 == 0:
        return linear_model.Ridge(alpha=l2 * total, solver="svd")
    if objective == "squared" and l2 == 0:
        return linear_model.Lasso(alpha=l1, **EXACT)
    if objective == "squared":
        return linear_model.ElasticNet(alpha=l1 + l2, l1_ratio=l1 / (l1 + l2), **EXACT)
    if objective == "poisson":
        return linear_model.PoissonRegressor(alpha=l2, solver="newton-cholesky", **EXACT)
    if objective == "quantile":
        return linear_model.QuantileRegressor(quantile=0.8, alpha=l1)
    if objective == "absolute":  # twice the pinball loss of the median
        return linear_model.QuantileRegressor(quantile=0.5, alpha=l1 / 2)
    return linear_model.LogisticRegression(
        alpha=(l1 + l2) * total,
        l1_ratio=l1 / (l1 + l2),
        solver="saga" if l1 else "newton-cg",
        random_state=0,
        **EXACT,
    )


def main() -> None:
    warnings.simplefilter("error")
    random = np.random.default_rng(1)
    shared = random.normal(0, 1, ROWS)
    columns = [
        shared + random.normal(0, 0.5, ROWS),
        shared * 3 + random.normal(2, 2, ROWS),
        random.binomial(1, 0.15, ROWS),
        random.normal(0, 0.3, ROWS),
        random.exponential(1, ROWS) * random.binomial(1, 0.3, ROWS),
        random.normal(-1, 1, ROWS),
    ]
    x = (np.column_stack(columns) * 64).round() / 64  # exact in float32, for sparse rows
    signal = x @ [0.8, -0.2, 1.2, 0, 0.5, 0] + 0.3
    rivals = np.column_stack([signal, x[:, 5] + 1, -x[:, 0]]) + random.gumbel(0, 1, (ROWS, 3))
    labels = {
        "numbers": (10 + 2 * signal + random.standard_t(4, ROWS)).round(3),
        "counts": random.poisson(np.exp(1 + signal / 2)),
        "binary": (signal + random.logistic(0, 1, ROWS) > 0).astype(int),
        "classes": rivals.argmax(axis=1),
    }
    weights = random.choice([0, 0.5, 1, 3], ROWS)
    problems = [
        ("least squares", "squared", "numbers", 0, 0),
        ("ridge", "squared", "numbers", 0, 0.1),
        ("lasso", "squared", "numbers", 0.1, 0),
        ("elastic net", "squared", "numbers", 0.08, 0.05),
        ("logistic with L2", "logistic", "binary", 0, 0.01),
        ("logistic with L1", "logistic", "binary", 0.015, 0),
        ("multinomial with L2", "softmax", "classes", 0, 0.01),
        ("multinomial with both", "softmax", "classes", 0.01, 0.01),
        ("Poisson", "poisson", "counts", 0, 0.05),
        ("quantile", "quantile", "numbers", 0.01, 0),
        ("least absolute deviations", "absolute", "numbers", 0.013, 0),  # else not unique
    ]
    cases = []
    for name, objective, label, l1, l2 in problems:
        for weighted in False, True:
            model = estimator(objective, l1, l2, float(weights.sum()) if weighted else ROWS)
            model.fit(x, labels[label], sample_weight=weights if weighted else None)
            case = {"name": name, "objective": objective, "labels": label, "l1": l1, "l2": l2}
            fit = np.append(np.atleast_2d(model.coef_).T, model.intercept_).round(9)
            cases.append(json.dumps(case | {"weighted": weighted, "fit": fit.tolist()}))
    data = {
        "sklearn": sklearn.__version__,
        "columns": x.T.tolist(),
        "labels": {name: values.tolist() for name, values in labels.items()},
        "weights": weights.tolist(),
    }
    text = json.dumps(data)[:-1] + ', "cases": [\n' + ",\n".join(cases) + "\n]}\n"
    Path(__file__).with_name("sklearn.json").write_text(text)


if __name__ == "__main__":
    main()
