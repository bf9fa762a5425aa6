"""What each kind of Python value becomes under each declared type, in a pickled UDF."""

import array
import datetime as dt
from collections import Counter, defaultdict
from decimal import Decimal

import numpy as np
from pyspark.sql import Row
from pyspark.sql import functions as F

values = [
    True, 7, -(2**40), 2**70, -(2**70), 1.5, 1e21, float("nan"), "가", b"ab", bytearray(b"c"), Decimal("12.345"),
    Decimal("1E+3"), Decimal("123456789.5"), Decimal("NaN"), [1, None], (1, 2), {"a": 1}, {1}, array.array("i", [1, -2]),
    array.array("d", [1.5]), [[1], {"k": "v"}],
]  # fmt: skip
types = [
    "boolean", "tinyint", "int", "bigint", "float", "double", "decimal(6,2)", "string", "binary", "array<int>",
    "array<double>", "map<string,int>",
]  # fmt: skip


def run(value, kinds):
    columns = [F.udf(lambda: value, kind, useArrow=False)().alias(f"c{i}") for i, kind in enumerate(kinds)]
    try:
        return list(spark.range(0, 1, 1, 1).select(columns).first())
    except Exception as error:
        if len(kinds) > 1:
            return run(value, kinds[: len(kinds) // 2]) + run(value, kinds[len(kinds) // 2 :])
        return [f"<{type(error).__name__} {error.getCondition()}>"]


for value in values:
    # As text, Spark gives these as a JVM object's address.
    is_plain = not isinstance(value, (bytes, bytearray, tuple, array.array))
    kinds = [kind for kind in types if is_plain or kind != "string"]
    results = zip(kinds, run(value, kinds))
    print(repr(value), {kind: result for kind, result in results if result is not None})

for value, kind in [
    (np.float64(2.5), "double"), (Row(a=1), "int"), (range(2), "array<int>"), (Row(a=1, b=2), "struct<a:int,b:int>"),
    ((1, 2, 3), "struct<a:int,b:int>"), ({"b": 1}, "struct<a:int,b:int>"), (dt.date(2024, 2, 29), "date"),
    (dt.date(2024, 2, 29), "timestamp"), (dt.datetime(2024, 2, 29, 1, 2, 3, 4000), "date"), (7, "date"),
    (dt.timedelta(days=1, seconds=5), "interval day to second"), (dt.date(2024, 2, 29), "int"), ("a\ud800b", "string"),
    (Counter("hello world"), "map<string,int>"), (defaultdict(int, a=1), "map<string,int>"),
]:  # fmt: skip
    print(ascii(value), kind, run(value, [kind]))

words = "the quick brown fox jumps over a lazy dog and runs far away from here to there".split()
for count in (2, 3, 6, 13, 17):
    make = F.udf(lambda: {word: len(word) for word in words[:count]}, "map<string,int>", useArrow=False)()
    given = F.create_map(*[F.lit(part) for word in words[:count] for part in (word, 1)])
    print(spark.range(1).select(make.cast("string"), F.udf(lambda m: " ".join(m), useArrow=False)(given)).first()[:])
