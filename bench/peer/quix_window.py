"""Does what window.yaml does in Quix Streams, and prints the CPU seconds from the first row to the last commit.

usage: quix_window.py sliding|state ROWS

"sliding" is the library's own sliding window. "state" keeps each key's rows in its state store by hand.
"""

import gc
import math
import os
import sys
import time
from typing import Any

from quixstreams import Application
from quixstreams.dataframe.windows import Aggregator, Count, Last, Max, Mean, Min, Sum

SPAN_MS = 3_600_000
Row = dict[str, Any]


class Deviation(Aggregator):  # type: ignore[misc]
    def initialize(self) -> list[float]:
        return [0, 0.0, 0.0]

    def agg(self, old: list[float], new: Row, timestamp: int) -> list[float]:
        count, gap = old[0] + 1, new["amount"] - old[1]
        mean = old[1] + gap / count
        return [count, mean, old[2] + gap * (new["amount"] - mean)]

    def result(self, value: list[float]) -> float | None:
        return math.sqrt(value[2] / (value[0] - 1)) if value[0] > 1 else None


def by_hand(row: Row, state: Any) -> Row:
    rows = [old for old in state.get("rows", ()) if old[0] > row["at"] - SPAN_MS]
    rows.append((row["at"], row["amount"]))
    state.set("rows", rows)
    amounts = [amount for _, amount in rows]
    count, total = len(amounts), sum(amounts)
    mean = total / count
    deviation = (
        math.sqrt(sum((x - mean) ** 2 for x in amounts) / (count - 1)) if count > 1 else None
    )
    return {
        "id": row["id"],
        "count": count,
        "sum": total,
        "mean": mean,
        "min": min(amounts),
        "max": max(amounts),
        "deviation": deviation,
    }


def main(method: str, rows: int) -> None:
    began: list[float] = []

    def time_of(row: Row, *_: object) -> int:
        if not began:
            began.append(time.process_time())
        return int(row["at"])

    app = Application(
        os.environ["BROKER"],
        consumer_group=os.environ["OUTPUT"],
        auto_offset_reset="earliest",
        commit_interval=1.0,
        state_dir=os.environ["STATE"],
        producer_extra_config={"linger.ms": 100},
        loglevel="ERROR",
    )
    frame = app.dataframe(app.topic(os.environ["INPUT"], timestamp_extractor=time_of))
    if method == "state":
        frame = frame.apply(by_hand, stateful=True)
    else:
        amounts = {
            "sum": Sum("amount"),
            "mean": Mean("amount"),
            "min": Min("amount"),
            "max": Max("amount"),
        }
        frame = (
            frame.sliding_window(SPAN_MS)
            .agg(id=Last("id"), count=Count(), deviation=Deviation(), **amounts)
            .current()
        )
    frame.to_topic(app.topic(os.environ["OUTPUT"]))
    gc.freeze()
    gc.disable()
    app.run(count=rows, collect=False)
    print(time.process_time() - began[0])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
