"""The Python consumer that Windrow replaces: it does what job.yaml does, and reads the same variables.

Its guarantees are the job's: acks from all replicas, idempotent retries, keys partitioned as in Java, and offsets
committed each second after a flush. It does not set bad messages aside, which lets it parse a batch in one call.
"""

import gc
import os
import signal
import threading
import time
from itertools import chain
from operator import itemgetter

import numpy as np
import orjson
import xgboost as xgb
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer

BATCH_ROWS = 4096
CHECKPOINT_SECONDS = 1.0


def raise_failure(error: KafkaError | None, _: Message) -> None:
    if error:
        raise KafkaException(error)


def to_texts(numbers: object) -> list[bytes]:
    """Formats a whole list or array in one call."""
    return orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")


def main() -> None:
    env = os.environ
    wait_ms = int(env["BATCH_WAIT_MS"])
    booster = xgb.Booster({"nthread": 1}, model_file=env["MODEL"])
    names = booster.feature_names or []
    get_features, get_id = itemgetter(*names), itemgetter("id")
    consumer = Consumer(
        {
            "bootstrap.servers": env["BROKER"],
            "group.id": env["GROUP"],
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "queued.min.messages": 4 * BATCH_ROWS,
            "fetch.queue.backoff.ms": 10,  # the default leaves a fast consumer idle for a second
            "socket.nagle.disable": True,
        }
    )
    producer = Producer(
        {
            "bootstrap.servers": env["SINK_BROKER"],
            "acks": "all",
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            "linger.ms": wait_ms,
            "queue.buffering.max.messages": 0,  # no limit: the flush each second bounds it
            "socket.nagle.disable": True,
            "delivery.report.only.error": True,  # no call into Python for a message that arrived
        }
    )

    def score(messages: list[Message]) -> None:
        if error := next(filter(None, map(Message.error, messages)), None):
            raise KafkaException(error)
        rows = orjson.loads(b"[%b]" % b",".join(map(Message.value, messages)))  # type: ignore[arg-type]
        features = np.fromiter(
            chain.from_iterable(map(get_features, rows)), np.float32, len(rows) * len(names)
        )
        predictions = booster.inplace_predict(
            features.reshape(len(rows), -1), validate_features=False
        )
        pairs = zip(to_texts(list(map(get_id, rows))), to_texts(predictions), strict=True)
        scores = [{"key": pair[0], "value": b'{"id":%b,"prediction":%b}' % pair} for pair in pairs]
        if producer.produce_batch(env["OUTPUT"], scores, on_delivery=raise_failure) != len(scores):
            raise BufferError("the producer refused a message")

    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    gc.disable()  # nothing here makes a cycle
    consumer.subscribe([env["INPUT"]])
    uncommitted, due, stopping = False, time.monotonic() + CHECKPOINT_SECONDS, False
    while not stopping:
        if messages := consumer.consume(BATCH_ROWS, wait_ms / 1000):
            score(messages)
            uncommitted = True
        stopping = stop.is_set()
        if uncommitted and (stopping or time.monotonic() >= due):
            producer.flush()
            consumer.commit(asynchronous=False)
            uncommitted, due = False, time.monotonic() + CHECKPOINT_SECONDS
    consumer.close()


if __name__ == "__main__":
    main()
