"""Compares the UDF modes on two jobs; in Kindling, also measures how much memory streaming functions hold."""

from collections.abc import Iterator

import pandas as pd
import pyarrow.compute as pc
from pyspark.sql import functions as F

import kindling
from kindling import insight, measuring

rows = spark.range(0, 1_000_000, 1, 2)
df = rows.select((F.col("id") % 100).cast("double").alias("x"), F.concat(F.lit("user-"), "id").alias("name")).cache()
JOBS = {
    "x": (
        "double",
        F.col("x") * 1.5 + 2,
        lambda x: x * 1.5 + 2,
        lambda x: x * 1.5 + 2,
        lambda x: pc.add(pc.multiply(x, 1.5), 2),
    ),
    "name": ("string", F.upper("name"), lambda s: s.upper(), lambda s: s.str.upper(), lambda s: pc.utf8_upper(s)),
}
for column, (returns, builtin, by_row, by_series, by_array) in JOBS.items():
    modes = {
        "built-in": builtin,
        "pickled": F.udf(by_row, returns, useArrow=False)(column),
        "Arrow-optimised": F.udf(by_row, returns, useArrow=True)(column),
        "pandas": F.pandas_udf(by_series, returns)(column),
        "Arrow": F.arrow_udf(by_array, returns)(column),
    }
    kindling.compare(df, modes, repeats=3)
df.unpersist()


@F.pandas_udf("long")
def plus_one(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    return (batch + 1 for batch in batches)


for count in (1_000_000, 10_000_000) if insight.host else ():
    ids = spark.range(0, count, 1, 1)
    streams = {
        "iterator UDF": ids.select(plus_one("id")),
        "mapInPandas": ids.mapInPandas(lambda frames: (frame + 1 for frame in frames), "id long"),
        "mapInArrow": ids.mapInArrow(lambda batches: batches, "id long"),
    }
    print(f"{count:,} rows, peak bytes:", {name: measuring.peak_memory(stream) for name, stream in streams.items()})
