"""Checks Windrow against Confluent's own serialisers, and writes confluent.json.

    pip install 'confluent-kafka[avro,protobuf,json]' grpcio-tools
    python confluent_fixtures.py PATH_TO_WINDROW

Confluent's serialisers fill a topic, Windrow copies it, and Confluent's deserialisers must read
the copy as they read the original. The Go test replays the originals and wants the same copies.
"""

import base64
import datetime as dt
import decimal
import importlib
import json
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

import confluent_kafka
import grpc_tools
from confluent_kafka.schema_registry import avro, json_schema, protobuf
from confluent_kafka.serialization import MessageField, SerializationContext
from grpc_tools import protoc

# Its classes get their constructors from attrs, which the type checker's environment lacks.
sr: Any = importlib.import_module("confluent_kafka.schema_registry")

HERE = Path(__file__).parent
AT = dt.datetime(2024, 2, 29, 12, 30, 1, 250000, tzinfo=dt.UTC)


def logical(base: str, name: str, /, **more: Any) -> dict[str, Any]:
    return {"type": base, "logicalType": name, **more}


def record(name: str, /, **fields: Any) -> str:
    listed = [{"name": field, "type": kind} for field, kind in fields.items()]
    return json.dumps({"type": "record", "name": name, "namespace": "shop", "fields": listed})


def avro_case(client: Any, conf: dict[str, Any]) -> tuple[Any, Any, list[Any]]:
    client.register_schema("shop", sr.Schema(record("Shop", name="string", floor=["null", "int"])))
    order = record(
        "Order",
        id="long",
        ratio="float",
        state={"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]},
        shop=["null", "Shop"],
        sizes={"type": "array", "items": "int"},
        at=logical("long", "timestamp-millis"),
        day=logical("int", "date"),
        opens=logical("long", "time-micros"),
        price=logical("bytes", "decimal", precision=9, scale=2),
        fee=logical("fixed", "decimal", name="Fee", size=5, precision=9, scale=3),
        token=logical("string", "uuid"),
        raw="bytes",
        gift="boolean",
    )
    schema = sr.Schema(order, "AVRO", [sr.SchemaReference("shop.Shop", "shop", 1)])
    first = {
        "id": -(2**62),
        "ratio": 0.5,
        "state": "PAID",
        "shop": {"name": "Café", "floor": None},
        "sizes": [1, -300],
        "at": AT,
        "day": dt.date(1969, 12, 31),
        "opens": dt.time(9, 30, 0, 5),
        "price": decimal.Decimal("-1.28"),
        "fee": decimal.Decimal("-0.005"),
        "token": uuid.UUID(int=7),
        "raw": b"\x00\xff",
        "gift": True,
    }
    second = first | {"id": 0, "shop": None, "sizes": [], "price": decimal.Decimal("1.28")}
    serializer = avro.AvroSerializer(client, schema, conf=conf)
    return serializer, avro.AvroDeserializer(client), [first, second]


def compile_protos(out: str) -> None:
    """Confluent ships its own types only compiled, so they are given as descriptors."""
    from google.protobuf import descriptor_pb2
    from google.type import date_pb2

    own = importlib.import_module("confluent_kafka.schema_registry.confluent.type.decimal_pb2")
    known = descriptor_pb2.FileDescriptorSet()
    for module in (own, date_pb2):
        module.DESCRIPTOR.CopyToProto(known.file.add())
    Path(out, "known").write_bytes(known.SerializeToString())
    standard = Path(grpc_tools.__file__).parent / "_proto"
    options = [f"-I{HERE}", f"-I{standard}", f"--descriptor_set_in={out}/known"]
    assert protoc.main(["", *options, f"--python_out={out}", "order.proto", "shop.proto"]) == 0
    sys.modules["confluent.type"] = sys.modules[own.__name__.rpartition(".")[0]]
    sys.path.append(out)


def protobuf_case(client: Any, conf: dict[str, Any]) -> tuple[Any, Any, list[Any]]:
    order = importlib.import_module("order_pb2").Events.Order
    first = order(
        id=-(2**62),
        ratio=0.5,
        state="PAID",
        shop={"name": "Café" * 30, "floor": 0},
        sizes=[1, -300],
        tags=["a", ""],
        at=AT,
        wait=dt.timedelta(seconds=-1.5),
        tip={"value": 0},
        day={"year": 1969, "month": 12, "day": 31},
        price={"value": b"\x80", "scale": 2},
        account=2**64 - 1,
        raw=b"\x00\xff",
        gift=True,
    )
    serializer = protobuf.ProtobufSerializer(order, client, conf)
    return serializer, protobuf.ProtobufDeserializer(order, {}, client), [first, order(card="")]


def json_case(client: Any, conf: dict[str, Any]) -> tuple[Any, Any, list[Any]]:
    shop = {"type": "object", "properties": {"name": {"type": "string"}}}
    client.register_schema("shop.json", sr.Schema(json.dumps(shop), "JSON"))
    properties = {
        "id": {"type": "integer"},
        "shop": {"$ref": "shop.json"},
        "sizes": {"type": "array", "items": {"type": "number"}},
        "at": {"oneOf": [{"type": "null"}, {"type": "string", "format": "date-time"}]},
    }
    order = {"title": "Order", "type": "object", "properties": properties, "required": ["id"]}
    schema = sr.Schema(json.dumps(order), "JSON", [sr.SchemaReference("shop.json", "shop.json", 1)])
    rows = [
        {"id": 1, "shop": {"name": "Café"}, "sizes": [1.5], "at": "2024-02-29T12:30:01.25Z"},
        {"id": 2, "shop": {"name": ""}, "at": None},
    ]
    serializer = json_schema.JSONSerializer(schema, client, conf=conf)
    return serializer, json_schema.JSONDeserializer(None, schema_registry_client=client), rows


def text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def consume(brokers: str, topic: str, count: int) -> list[Any]:
    consumer = confluent_kafka.Consumer({"bootstrap.servers": brokers, "group.id": "check"})
    consumer.assign([confluent_kafka.TopicPartition(topic, 0, 0)])
    messages: list[Any] = consumer.consume(count, 30)
    consumer.close()
    assert len(messages) == count
    return messages


def stored(message: Any) -> dict[str, Any]:
    headers = {name: text(value) for name, value in message.headers() or []}
    return {"key": text(message.key()), "value": text(message.value()), "headers": headers}


def context(message: Any, field: MessageField) -> SerializationContext:
    return SerializationContext(message.topic(), field, message.headers())


def check(windrow: str, brokers: str, url: str, name: str, where: str) -> dict[str, Any]:
    client: Any = sr.SchemaRegistryClient({"url": url})
    conf: dict[str, Any] = {"subject.name.strategy.type": "TOPIC"}
    if where == "header":
        conf["schema.id.serializer"] = sr.header_schema_id_serializer
    make = {"avro": avro_case, "protobuf": protobuf_case, "json_schema": json_case}[name]
    serialize, deserialize, rows = make(client, conf)
    serialize_key: Any = avro.AvroSerializer(client, '"string"', conf=conf)
    producer = confluent_kafka.Producer({"bootstrap.servers": brokers})
    for i, row in enumerate(rows):
        headers: list[Any] = []
        key = serialize_key(f"k{i}", SerializationContext("in", MessageField.KEY, headers))
        value = serialize(row, SerializationContext("in", MessageField.VALUE, headers))
        producer.produce("in", value, key, headers=headers)
    producer.flush()
    versions = [client.get_version(subject, 1) for subject in client.get_subjects()]
    schemas = [
        {"subject": v.subject, **v.schema.to_dict()}
        for v in sorted(versions, key=lambda v: v.schema_id)
    ]

    def run(*args: str) -> str:
        return subprocess.run([windrow, *args], check=True, stdout=subprocess.PIPE).stdout.decode()

    message = ["--record-name", "Order"]
    lines = run("schema", "--registry", url, "in-value", *message).splitlines()[1:]
    columns = dict(line.strip().split(": ") for line in lines)
    both = {"brokers": brokers, "registry": {"url": url}, "format": name, "key_format": "avro"}
    source = {"topics": "in", "group": "g", "stop_at_end": True, "key_schema": {"k": "string"}}
    sink = both | {"key": "k", "schema_id": where, "columns": list(columns)}
    same = {"topic": "in", "schema_mode": "latest", "record_name": "Order"}
    nodes = {
        "in": {"kafka_source": both | source | {"schema": columns}},
        "same": {"from": "in", "kafka_sink": sink | same},
        "derived": {"from": "in", "kafka_sink": sink | {"topic": "derived"}},
    }
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as job:
        json.dump({"nodes": nodes}, job)
        job.flush()
        run("run", "--log-level", "warn", job.name)

    messages = consume(brokers, "in", 2 * len(rows))
    originals, copies = messages[: len(rows)], messages[len(rows) :]
    for original, copy in zip(originals, copies, strict=True):
        got, want = (
            deserialize(m.value(), context(m, MessageField.VALUE)) for m in (copy, original)
        )
        assert got == want, (got, want)
        assert copy.key() == original.key() and copy.headers() == original.headers()
    derived = consume(brokers, "derived", len(rows))
    if name == "protobuf":
        deserialize = derived_protobuf(client)
    for m in derived:
        print(name, where, repr(deserialize(m.value(), context(m, MessageField.VALUE))))
    return {
        "format": name,
        "schema_id": where,
        "schemas": schemas,
        "originals": [stored(m) for m in originals],
        "copies": [stored(m) for m in copies],
        "derived": [stored(m) for m in derived],
        "derived_schema": client.get_latest_version("derived-value").schema.schema_str,
    }


def derived_protobuf(client: Any) -> Any:
    """Returns a deserialiser of the class that protoc makes from Windrow's schema."""
    out = sys.path[-1]
    Path(out, "row.proto").write_text(client.get_version("derived-value", 1).schema.schema_str)
    standard = Path(grpc_tools.__file__).parent / "_proto"
    options = [f"-I{out}", f"-I{standard}", f"--descriptor_set_in={out}/known"]
    assert protoc.main(["", *options, f"--python_out={out}", "row.proto"]) == 0
    importlib.invalidate_caches()
    fresh = sr.SchemaRegistryClient({"url": client._rest_client.base_urls[0]})
    return protobuf.ProtobufDeserializer(importlib.import_module("row_pb2").Row, {}, fresh)


def main(windrow: str) -> None:
    cases = []
    with tempfile.TemporaryDirectory() as out:
        compile_protos(out)
        for name in ("avro", "protobuf", "json_schema"):
            for where in ("prefix", "header"):
                options = ["--listen", ":0", "--registry", ":0", "--partitions", "1"]
                with subprocess.Popen([windrow, "broker", *options], stdout=subprocess.PIPE) as p:
                    try:
                        assert p.stdout
                        brokers, url = (p.stdout.readline().decode().split()[-1] for _ in range(2))
                        cases.append(check(windrow, brokers, url, name, where))
                    finally:
                        p.terminate()
    fixtures = {"confluent_kafka": confluent_kafka.__version__, "cases": cases}
    (HERE / "confluent.json").write_text(json.dumps(fixtures, indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
