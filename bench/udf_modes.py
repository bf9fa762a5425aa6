"""Times three jobs in five UDF modes against the global `spark`; prints one JSON line each.

Every mode of a job must give the same checksum, so no mode can skip its work.
"""

import json
import os
import statistics
import time
from collections.abc import Callable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F

spark: SparkSession

SIZES = [int(n) for n in os.environ.get("ROWS", "10000,1000000").split(",")]
PARTITIONS = 2
RUNS = 5
Mode = Callable[[Column], Column]


def modes(
    returns: str,
    builtin: Mode,
    by_row: Callable,
    by_series: Callable[[pd.Series], pd.Series],
    by_array: Callable[[pa.Array], pa.Array],
) -> dict[str, Mode]:
    return {
        "builtin": builtin,
        "pickled": F.udf(by_row, returns, useArrow=False),
        "arrow_optimized": F.udf(by_row, returns, useArrow=True),
        "pandas": F.pandas_udf(by_series, returns),
        "arrow": F.arrow_udf(by_array, returns),
    }


ARITHMETIC = modes(
    "double",
    lambda x: x * 1.5 + 2,
    lambda x: x * 1.5 + 2,
    lambda x: x * 1.5 + 2,
    lambda x: pc.add(pc.multiply(x, 1.5), 2),
)
BRANCHES = modes(
    "string",
    lambda x: F.when(x >= 90, "high").when(x >= 50, "mid").otherwise("lo"),
    lambda x: "high" if x >= 90 else "mid" if x >= 50 else "lo",
    lambda x: pd.Series("lo", index=x.index).mask(x >= 50, "mid").mask(x >= 90, "high"),
    lambda x: pc.if_else(pc.greater_equal(x, 90), "high", pc.if_else(pc.greater_equal(x, 50), "mid", "lo")),
)
TEXT = modes("string", F.upper, lambda s: s.upper(), lambda s: s.str.upper(), lambda s: pc.utf8_upper(s))
JOBS = {
    "arithmetic": (ARITHMETIC, "score", F.sum),
    "branches": (BRANCHES, "score", lambda c: F.sum(F.length(c))),
    "text": (TEXT, "name", F.max),
}

for rows in SIZES:
    source = spark.range(0, rows, 1, PARTITIONS).select(
        (F.col("id") % 100).cast("double").alias("score"),
        F.concat(F.lit("user-"), F.col("id").cast("string")).alias("name"),
    )
    for job, (variants, column, checksum) in JOBS.items():
        answers = set()
        for mode, apply in variants.items():
            seconds = []
            for _ in range(1 + RUNS):
                start = time.perf_counter()
                answers.add(source.select(checksum(apply(F.col(column)))).collect()[0][0])
                seconds.append(time.perf_counter() - start)
            median_ms = round(1000 * statistics.median(seconds[1:]), 1)
            line = {"job": job, "rows": rows, "mode": mode, "ms": median_ms, "answer": [sorted(answers)]}
            print(json.dumps(line), flush=True)
        assert len(answers) == 1, f"{job}: modes disagree: {answers}"
