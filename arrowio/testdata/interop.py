"""Checks the files ours.* in a folder with PyArrow, and writes theirs* there for the Go test to read."""

import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from importlib import import_module
from pathlib import Path

# PyArrow ships no type annotations.
pa = import_module("pyarrow")
parquet = import_module("pyarrow.parquet")


def check_ours(folder: Path) -> None:
    for table in (
        parquet.read_table(folder / "ours.parquet"),
        pa.ipc.open_file(folder / "ours.arrow").read_all(),
        pa.ipc.open_stream(folder / "ours.arrows").read_all(),
    ):
        table.validate(full=True)
        first, nulls, last = table.to_pylist()
        assert first["id"] == 2**64 - 1 and first["raw"] == b"\x00\xff", first
        assert first["at"] == datetime(2024, 1, 31, 9, 30, 0, 1, UTC), first
        assert first["l"] == [1, None] and last["l"] == [], (first, last)
        assert last["day"] == date(1960, 1, 1) and last["s"] == "", last
        assert set(nulls.values()) == {None}, nulls
    local = parquet.read_table(folder / "local.parquet").to_pylist()
    assert local == [{"at": datetime.fromisoformat("2024-01-31T09:30:00")}], local


def write_theirs(folder: Path) -> None:
    at = datetime(2024, 1, 31, 9, 30, tzinfo=UTC)
    table = pa.table(
        {
            "id": [2**53 + 1, None, 3],
            "s": pa.array(["é", None, ""], pa.large_string()),
            "kind": pa.array(["a", "b", None]).dictionary_encode(),
            "price": [Decimal("12345678901234567890.12"), None, Decimal("-0.01")],
            "at": pa.array([at, None, None], pa.timestamp("ns", "Europe/Paris")),
            "local": [at.replace(tzinfo=None), None, None],
            "u": [{"n": 1}, None, {"n": None}],
            "l": pa.array([[0.5], None, []], pa.large_list(pa.float32())),
            "ok": [True, None, False],
            "none": pa.nulls(3),
        }
    )
    for codec, version in ("snappy", "1.0"), ("zstd", "2.0"), ("gzip", "1.0"), ("brotli", "1.0"):
        path = folder / f"theirs-{codec}.parquet"
        parquet.write_table(table, path, 2, compression=codec, data_page_version=version)
    parquet.write_table(table, folder / "lz4.parquet", compression="lz4")
    for compression in None, "lz4":
        options = pa.ipc.IpcWriteOptions(compression=compression)
        for suffix, new in ("arrow", pa.ipc.new_file), ("arrows", pa.ipc.new_stream):
            with new(
                folder / f"theirs-{compression}.{suffix}", table.schema, options=options
            ) as writer:
                writer.write_table(table, max_chunksize=2)


if __name__ == "__main__":
    check_ours(Path(sys.argv[1]))
    write_theirs(Path(sys.argv[1]))
