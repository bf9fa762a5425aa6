"""Times everyday work against the global `spark`, at a usual size and at ten times that; prints one JSON line each."""

import json
import os
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

SIZES = [int(n) for n in os.environ.get("ROWS", "50000,500000").split(",")]
RUNS = 3
SCHEMA = "id long, city string, amount double, day date"
Work = Callable[[], Any]


def orders(rows: int) -> DataFrame:
    return spark.range(0, rows, 1, 2).select(
        "id",
        F.concat(F.lit("city-"), (F.col("id") * 7919 % 1000).cast("string")).alias("city"),
        (F.col("id") * 37 % 1013 / 4).alias("amount"),
        F.date_add(F.lit("2020-01-01").cast("date"), (F.col("id") % 1500).cast("int")).alias("day"),
    )


def checksum(df: DataFrame) -> Any:
    """Depends on every value, so no column can be pruned."""
    return df.select(F.count("*"), F.sum(F.hash(*df.columns))).collect()


def file_work(df: DataFrame, form: str) -> dict[str, Work]:
    path = os.path.abspath(f"orders.{form}")
    return {
        f"write {form}": lambda: df.write.mode("overwrite").save(path, form) or [],
        f"read {form}": lambda: checksum(spark.read.load(path, form, SCHEMA)),
    }


def grouped_map(df: DataFrame, groups: int) -> Any:
    def total(group: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"total": [group["amount"].sum()]})

    return checksum(df.groupBy(F.col("id") % groups).applyInPandas(total, "total double"))


class Parts:
    def eval(self, text: str) -> Iterator[tuple[str]]:
        for part in text.split("-"):
            yield (part,)


def work(rows: int) -> dict[str, Work]:
    df = orders(rows)
    df.createOrReplaceTempView("orders")
    frame = pd.DataFrame({"id": range(rows), "city": [f"city-{i % 1000}" for i in range(rows)]})
    tuples = list(frame.itertuples(index=False, name=None))
    by_city = Window.partitionBy("city").orderBy("id")
    texts = F.upper("city"), F.substring("city", 3, 4), F.regexp_replace("city", r"\d", "x"), F.split("city", "-")[1]
    dates = F.year("day"), F.date_format("day", "dd MMM yyyy"), F.add_months("day", 3), F.weekofyear("day")

    def computed(*columns: Any) -> Any:
        return checksum(df.select(*(column.alias(f"c{n}") for n, column in enumerate(columns))))

    return {
        **{name: run for form in ("csv", "json", "parquet") for name, run in file_work(df, form).items()},
        "createDataFrame, pandas": lambda: checksum(spark.createDataFrame(frame, "id long, city string")),
        "createDataFrame, list": lambda: checksum(spark.createDataFrame(tuples, "id long, city string")),
        "toPandas": lambda: [[float(df.toPandas()["amount"].sum())]],
        "collect": lambda: [df.collect()[-1]],
        "window": lambda: computed(F.sum("amount").over(by_city), F.lag("id").over(by_city)),
        "sort": lambda: [[df.orderBy("city", F.desc("amount"), "id").toArrow()["id"][rows // 2].as_py()]],
        "strings": lambda: computed(*texts),
        "dates": lambda: computed(*dates),
        "SQL join and group": lambda: checksum(
            spark.sql("SELECT a.city, max(b.amount) m FROM orders a JOIN orders b ON a.id = b.id + 1 GROUP BY 1")
        ),
        "grouped map, 10 groups": partial(grouped_map, df, 10),
        "grouped map, 5 rows a group": partial(grouped_map, df, rows // 5),
        "UDTF": lambda: checksum(df.lateralJoin(F.udtf(Parts, returnType="part string")(F.col("city").outer()))),
    }


for size in SIZES:
    for name, run in work(size).items():
        seconds: list[float] = []
        # Work that takes many seconds gains nothing from a warm-up.
        while len(seconds) <= RUNS and sum(seconds) < 15:
            start = time.perf_counter()
            answer = run()
            seconds.append(time.perf_counter() - start)
        median_ms = round(1000 * statistics.median(seconds[1:] or seconds), 1)
        print(json.dumps({"work": name, "rows": size, "ms": median_ms, "answer": answer}, default=str), flush=True)
