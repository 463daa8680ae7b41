"""Arrow types as Avro schemas, for fastavro."""

from typing import Any

import pyarrow as pa


def avro_leaf(kind: pa.DataType) -> Any:
    if pa.types.is_decimal(kind):
        return {"type": "bytes", "logicalType": "decimal", "precision": kind.precision, "scale": kind.scale}
    if pa.types.is_timestamp(kind):
        unit = "nanos" if kind.unit == "ns" else "micros"
        return {"type": "long", "logicalType": f"{'' if kind.tz else 'local-'}timestamp-{unit}"}
    return {
        pa.bool_(): "boolean",
        pa.int64(): "long",
        pa.float32(): "float",
        pa.float64(): "double",
        pa.string(): "string",
        pa.binary(): "bytes",
        pa.date32(): {"type": "int", "logicalType": "date"},
        pa.time64("us"): {"type": "long", "logicalType": "time-micros"},
    }.get(kind, "int")


def avro_type(kind: pa.DataType, name: str) -> Any:
    """Everything inside may be NULL. `name` starts the names of records."""
    if pa.types.is_map(kind):
        return {"type": "map", "values": ["null", avro_type(kind.item_type, name)]}
    if pa.types.is_list(kind):
        return {"type": "array", "items": [avro_type(kind.value_type, name), "null"]}
    if pa.types.is_struct(kind):
        fields = [{"name": field.name, "type": ["null", avro_type(field.type, name + field.name)]} for field in kind]
        return {"type": "record", "name": name, "fields": fields}
    return avro_leaf(kind)
