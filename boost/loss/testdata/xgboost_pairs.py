"""Write xgboost.json: XGBoost's own gradients, hessians and starting margins on synthetic rows.

    python boost/loss/testdata/xgboost_pairs.py

XGBoost does not hand out its gradients. So this grows trees with one leaf for each row, has XGBoost
refresh them under the objective, and reads each row's pair back from its leaf.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import xgboost as xgb
from numpy.typing import NDArray

Array = NDArray[np.float64]
ROWS = 16
POSITIONS = np.arange(ROWS, dtype=np.float64).reshape(-1, 1)
# So large that max_delta_step never clamps a leaf.
LAMBDA = 1024


def pairs(settings: dict[str, Any], margins: Array, rows: xgb.DMatrix) -> tuple[Any, Any]:
    def set_rows_apart(current: Any, _: xgb.DMatrix) -> tuple[Any, Any]:
        gradient = np.broadcast_to(POSITIONS / 128, margins.shape).reshape(current.shape)
        return gradient, np.ones(current.shape)

    rows.set_base_margin(margins)
    grown = xgb.train(settings | {"lambda": 0, "tree_method": "exact"}, rows, 1, obj=set_rows_apart)
    refresh = {"process_type": "update", "updater": "refresh", "eta": 1, "lambda": LAMBDA}
    fresh = xgb.Booster(model_file=grown.save_raw("json"))
    refreshed = xgb.train(settings | refresh | {"min_child_weight": 0}, rows, 1, xgb_model=fresh)
    trees = json.loads(refreshed.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    leaves = refreshed.predict(rows, pred_leaf=True).reshape(ROWS, -1).astype(int).T
    gradients, hessians = [], []
    for tree, nodes in zip(trees, leaves, strict=True):
        assert len(set(nodes)) == ROWS
        for node in nodes:
            hessians.append(tree["sum_hessian"][node])
            gradients.append(
                float(f"{-tree['split_conditions'][node] * (hessians[-1] + LAMBDA):.8g}")
            )
    return gradients, hessians


def case(settings: dict[str, Any], labels: Array, margins: Array, weights: Any) -> dict[str, Any]:
    rows = xgb.DMatrix(POSITIONS, labels, weight=weights)
    start = xgb.train(settings | {"eta": 0}, rows, 1).predict(rows, output_margin=True)[0]
    gradients, hessians = pairs(settings, margins, rows)
    return {
        "settings": {key: str(value) for key, value in settings.items()},
        "labels": labels.tolist(),
        "weights": None if weights is None else weights.tolist(),
        "margins": margins.ravel().tolist(),
        "start": np.atleast_1d(start).tolist(),
        "gradients": gradients,
        "hessians": hessians,
    }


def main() -> None:
    random = np.random.default_rng(1)
    numbers = random.normal(0.5, 2, ROWS).round(2)
    counts = random.poisson(2, ROWS).astype(np.float64)
    classes = random.choice([0.0, 1.0, 1.0, 3.0], ROWS)  # class 2 never occurs
    problems: list[tuple[dict[str, Any], Array]] = [
        ({"objective": "reg:squarederror"}, numbers),
        ({"objective": "reg:absoluteerror"}, numbers),
        ({"objective": "reg:pseudohubererror"}, numbers),
        ({"objective": "reg:pseudohubererror", "huber_slope": 2.5}, numbers),
        ({"objective": "reg:quantileerror", "quantile_alpha": 0.8}, numbers),
        ({"objective": "reg:quantileerror", "quantile_alpha": 0.02}, numbers),
        ({"objective": "count:poisson"}, counts),
        ({"objective": "count:poisson", "max_delta_step": 0.2}, counts),
        ({"objective": "binary:logistic"}, np.minimum(classes, 1)),
        ({"objective": "binary:logistic"}, np.zeros(ROWS)),
        ({"objective": "multi:softprob", "num_class": 4}, classes),
    ]
    cases = []
    for settings, labels in problems:
        for weights in None, random.uniform(0.2, 3, ROWS).round(2):
            margins = random.normal(0, 2, (ROWS, settings.get("num_class", 1))).round(2)
            margins[:3, 0] = labels[0], labels[1] + 0.01, -40
            if settings["objective"] != "count:poisson":
                margins[3, 0] = 400
            cases.append(json.dumps(case(settings, labels, margins, weights)))
    text = f'{{"xgboost": "{xgb.__version__}", "cases": [\n' + ",\n".join(cases) + "\n]}\n"
    Path(__file__).with_name("xgboost.json").write_text(text)


if __name__ == "__main__":
    main()
