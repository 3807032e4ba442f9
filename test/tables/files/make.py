"""Writes the Parquet files in this folder. Run it here, with pyarrow installed."""
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq


def write(name, columns, **options):
    pq.write_table(pa.table(columns), f"{name}.parquet", store_schema=False, **options)


def column(kind, value_of):
    return pa.array([None if row % 7 == 3 else value_of(row) for row in range(300)], kind)


rows = {
    "id": pa.array(range(300), pa.int32()),
    "big": column(pa.int64(), lambda row: row % 5 * 2**60 - row % 3),
    "price": column(pa.decimal128(12, 2), lambda row: Decimal(row - 20) / 100),
    "real": column(pa.float64(), lambda row: row / 8),
    "name": column(pa.string(), lambda row: f"né {row % 50}" * (row % 4)),
    "flag": column(pa.bool_(), lambda row: row % 2 == 0),
    "at": column(pa.timestamp("us", "UTC"), lambda row: (row - 2) * 1_000_000),
    "tags": column(pa.list_(pa.int64()), lambda row: list(range(row % 3))),
}
small = {"row_group_size": 170, "data_page_size": 128, "write_batch_size": 40, "write_statistics": False}
write("snappy", rows, **small, store_decimal_as_integer=True)
write("plain", rows, **small, use_dictionary=False, compression="gzip", use_deprecated_int96_timestamps=True)
write("overflowing", rows, **small, dictionary_pagesize_limit=64, data_page_version="2.0", compression="zstd")
encodings = {"id": "DELTA_BINARY_PACKED", "big": "DELTA_BINARY_PACKED", "real": "BYTE_STREAM_SPLIT", "name": "DELTA_BYTE_ARRAY"}
write("encoded", rows, **small, use_dictionary=False, column_encoding=encodings, data_page_version="2.0", compression="lz4")

request = pa.struct([("ms", pa.int32()), ("user", pa.struct([("id", pa.int64())])), ("path", pa.list_(pa.string()))])
write("edges", {
    "long": pa.array([-(2**63), 2**63 - 1, 2**53 + 1]),
    "unsigned": pa.array([2**64 - 1, 2**63 - 1, 7], pa.uint64()),
    "word": pa.array([2**32 - 1, 0, None], pa.uint32()),
    "money": pa.array([Decimal("-0.1"), Decimal("12345678901234567890.123"), Decimal("0.3")], pa.decimal128(38, 18)),
    "whole": pa.array([10**30, -(2**53) - 1, -1], pa.decimal128(38, 0)),
    "float": pa.array([0.1, 16777216.0, -1.5e-30], pa.float32()),
    "double": pa.array([float("nan"), float("-inf"), -0.0]),
    "day": pa.array([-1, 0, 2932896], pa.date32()),
    "clock": pa.array([0, 86399_500000, None], pa.time64("us")),
    "local": pa.array([-1, 0, 1748768400_123456789], pa.timestamp("ns")),
    "instant": pa.array([1000, 1500, 1550], pa.timestamp("ms", "UTC")),
    "bytes": pa.array([b"abc", b"\xff\x00", b""]),
    "nothing": pa.array([None, None, None], pa.string()),
    "req": pa.array([{"ms": 5, "user": {"id": 2**53 + 1}, "path": ["a", None]}, None, {"ms": None, "user": None, "path": []}], request),
    "attrs": pa.array([[("k", Decimal("1.5"))], [], None], pa.map_(pa.string(), pa.decimal128(5, 1))),
}, write_statistics=False)

# The data files and checkpoints of the Delta Lake tests.
write("first", {"id": [1, 2], "who": [{"name": "ann"}, None]})
write("second", {"id": [3], "who": [{"name": "bo", "age": 30}], "extra": ["x"]})

texts = pa.map_(pa.string(), pa.string())
fields = [{"name": "id", "type": "long"}, {"name": "part", "type": "string"}]
actions = pa.schema({
    "protocol": pa.struct({"minReaderVersion": pa.int32()}),
    "metaData": pa.struct({"schemaString": pa.string(), "partitionColumns": pa.list_(pa.string())}),
    "add": pa.struct({"path": pa.string(), "size": pa.int64(), "partitionValues": texts}),
    "remove": pa.struct({"path": pa.string()}),
})


def add(name):
    with open(f"{name}.parquet", "rb") as file:
        return {"add": {"path": f"{name}.parquet", "size": len(file.read()), "partitionValues": [("part", name)]}}


metadata = {"schemaString": json.dumps({"type": "struct", "fields": fields}), "partitionColumns": ["part"]}
write("checkpoint-1", pa.Table.from_pylist([add("first"), {"protocol": {"minReaderVersion": 1}}], actions))
write("checkpoint-2", pa.Table.from_pylist([{"metaData": metadata}, add("second"), {"remove": {"path": "gone.parquet"}}], actions))
