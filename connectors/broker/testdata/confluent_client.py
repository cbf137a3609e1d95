"""Round-trips messages through a broker with confluent-kafka.

Usage: confluent_client.py HOST:PORT. Writes 100 messages to a topic per codec
and 100 more in a transaction, then prints how many each kind of group reads.
"""

import sys

from confluent_kafka import Consumer, Producer

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]
ROWS = 100


def produce(producer: Producer, topic: str) -> None:
    producer.list_topics(topic, timeout=30)
    for row in range(ROWS):
        producer.produce(topic, b"ab" * 100, key=str(row))
    if producer.flush(30):
        sys.exit(f"{topic}: messages were not delivered")


def consume(address: str, protocol: str, topics: list[str]) -> int:
    consumer = Consumer(
        {
            "bootstrap.servers": address,
            "group.id": protocol,
            "group.protocol": protocol,
            "auto.offset.reset": "earliest",
            "fetch.wait.max.ms": 50,
        }
    )
    consumer.subscribe(topics)
    count = 0
    while count < ROWS * len(topics):
        message = consumer.poll(30)
        if message is None or message.value() != b"ab" * 100:
            sys.exit(f"{protocol}: no good message after {count}")
        count += 1
    consumer.commit(asynchronous=False)
    consumer.close()
    return count


def main(address: str) -> None:
    for codec in CODECS:
        settings = {"bootstrap.servers": address, "compression.type": codec}
        produce(Producer({**settings, "linger.ms": 1000}), codec)
    producer = Producer({"bootstrap.servers": address, "transactional.id": "tx"})
    producer.init_transactions(30)
    producer.begin_transaction()
    produce(producer, "transaction")
    producer.commit_transaction(30)
    for protocol in ["classic", "consumer"]:
        print(protocol, consume(address, protocol, [*CODECS, "transaction"]))


if __name__ == "__main__":
    main(sys.argv[1])
