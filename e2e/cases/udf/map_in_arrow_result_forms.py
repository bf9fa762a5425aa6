"""mapInArrow takes result columns by position and allows other layouts of a type, but converts no values."""

from decimal import Decimal

import pyarrow as pa

trials = [
    ({"a": [1]}, "a int"), ({"a": ["x"]}, "a long"), ({"b": [1]}, "a long"), ({"a": [1], "b": [2]}, "a long"),
    ({"a": [1]}, "a long, b long"), ({"a": pa.array(["x"], pa.large_string())}, "a string"),
    ({"a": pa.array([1000], pa.timestamp("ns", "UTC"))}, "a timestamp"), ({"a": [None]}, "a long"),
    ({"a": pa.array([1000], pa.timestamp("us"))}, "a timestamp"), ({"a": [{"x": 1}]}, "a struct<y:long>"),
    ({"a": pa.array([None], pa.int64())}, "a long not null"), ({"a": [Decimal("1.5")]}, "a decimal(10,3)"),
    ({"a": [[1, None]]}, "a array<long>"), ({"a": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int64()))}, "a map<string,long>"),
]  # fmt: skip
for columns, schema in trials:
    batch = pa.record_batch(columns)
    try:
        print(schema, spark.range(0, 1, 1, 1).mapInArrow(lambda _: iter([batch]), schema).collect())
    except Exception as error:
        print(schema, type(error).__name__, error.getCondition())
