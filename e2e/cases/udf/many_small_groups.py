"""Each group gets its own dtypes, index and key, however many groups share a batch."""

from typing import Iterator

import pandas as pd
import pyarrow as pa
from pyspark.sql import Window
from pyspark.sql import functions as F

df = spark.sql("""SELECT id, CAST(id DIV 3 AS INT) AS k, IF(id = 4, NULL, id) AS n, IF(id = 7, NULL, id > 2) AS b,
    IF(id < 3, NULL, 's' || id) AS s, IF(id < 3, NULL, timestamp_seconds(id)) AS t, IF(id < 3, NULL, id * 1.5) AS d,
    IF(id < 3, NULL, DATE'2020-01-01') AS day FROM range(0, 12, 1, 1)""")


def describe(key, group):
    group.loc[0, "id"] = -1
    text = f"{[type(part).__name__ for part in key]} {group.index} {[str(kind) for kind in group.dtypes]} {group.iloc[1].tolist()}"
    return pd.DataFrame({"k": key, "text": text})


for row in df.groupBy("k").applyInPandas(describe, "k int, text string").orderBy("k").collect():
    print(row.text)

shared = pd.DataFrame({"v": [0]})


def varied(key, group):
    shared["v"] = [2**60 + int(key[0])] if key[0] != 2 else [1.0]
    return pd.DataFrame() if key[0] == 1 else shared


print(sorted(df.groupBy("k").applyInPandas(varied, "v long").collect()))


@F.pandas_udf("long")
def mixed(n: pd.Series) -> int:
    return None if n.isna().any() else 2**60 + int(n.iloc[0])


@F.pandas_udf("string")
def seen(n: pd.Series, b: pd.Series) -> str:
    return f"{n.name} {n.dtype} {b.dtype} {n.index[0]}"


@F.arrow_udf("long")
def flat_size(lists: pa.Array) -> int:
    return len(lists.values)


df.groupBy("k").agg(mixed("n"), seen("n", b="b")).orderBy("k").show(truncate=False)
df.groupBy("k").agg(flat_size(F.array("id", "n"))).orderBy("k").show()
df.select("id", mixed("id").over(Window.partitionBy("k").orderBy("id").rowsBetween(-1, 0)).alias("m")).orderBy("id").show(5)


def sizes(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    yield pd.DataFrame({"sizes": [str([len(batch) for batch in batches])]})


spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 4)
uneven = spark.range(0, 21, 1, 1).select("id", F.expr("CASE WHEN id < 2 THEN id WHEN id < 11 THEN 2 WHEN id < 19 THEN 3 ELSE id END AS k"))
print(sorted(row.sizes for row in uneven.groupBy("k").applyInPandas(sizes, "sizes string").collect()))
print(sorted(uneven.groupBy("k").agg(flat_size(F.array("id"))).collect()))
print(sorted(uneven.groupBy("k").applyInPandas(lambda group: group.tail(1), uneven.schema).collect()))
spark.conf.unset("spark.sql.execution.arrow.maxRecordsPerBatch")
