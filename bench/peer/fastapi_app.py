"""Answers one row a request with FastAPI and XGBoost. The model's path is in $MODEL.

It leaves out what would only slow the peer down: telemetry, the default JSON encoder and XGBoost's
check of feature names. The async handler, which uses no thread, does without pydantic too.
"""

import os
from operator import itemgetter

import numpy as np
import orjson
import xgboost as xgb
from fastapi import FastAPI, Request, Response

booster = xgb.Booster({"nthread": 1}, model_file=os.environ["MODEL"])
features = itemgetter(*(booster.feature_names or []))
app = FastAPI(openapi_url=None, telemetry={"tracing": False, "metrics": False, "logs": False})


def answer(row: dict[str, float]) -> Response:
    matrix = np.array([features(row)], dtype=np.float32)
    prediction = float(booster.inplace_predict(matrix, validate_features=False)[0])
    return Response(orjson.dumps({"prediction": prediction}), media_type="application/json")


async def in_loop(request: Request) -> Response:
    return answer(orjson.loads(await request.body()))


app.add_api_route("/async", in_loop, methods=["POST"])
app.add_api_route("/sync", answer, methods=["POST"])
