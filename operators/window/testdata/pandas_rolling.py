"""Works out the features of replay_test.go again with pandas, and fails unless the given output has the same."""

import sys

import numpy as np
import pandas as pd

rows = pd.read_json(sys.argv[1], lines=True, dtype={"card": str}, precise_float=True)
rows.index = pd.DatetimeIndex(pd.to_datetime(rows["at"], format="ISO8601"))
rows["code"] = rows["shop"].str[1:].astype(float)
rows["last"] = rows["last"].str[1:].astype(float)
expected: dict[str, pd.Series] = {}
for _, card in rows.groupby("card"):
    short, long = card.rolling("10s"), card.rolling("5min")
    pause = card.index.to_series().diff().dt.total_seconds()
    expected = {
        "n_10s": short["id"].count(),
        "n_5m": long["id"].count(),
        "sum": long["amount"].sum().fillna(0),
        "mean": long["amount"].mean(),
        "min": short["amount"].min(),
        "max": long["amount"].max(),
        "deviation": long["amount"].std(),
        "shops": long["code"].apply(lambda codes: len(set(codes)), raw=True),
        "usual": card["amount"].ewm(halflife="10s", times=card.index).mean(),
        "last": card["code"].shift().where(pause < 300),
        "pause": pause.where(pause < 300),
    }
    # pandas never forgets the last amount, however old.
    expected["usual"] = expected["usual"].where(card["amount"].rolling("200s").count() > 0)
    for name, values in expected.items():
        np.testing.assert_allclose(
            card[name], values, rtol=1e-6 if name in ("usual", "deviation") else 1e-12, err_msg=name
        )
print(f"{len(expected)} features agree on {len(rows)} rows")
