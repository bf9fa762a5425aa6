"""One DISTINCT aggregate beside plain ones, with and without keys and rows."""

from pyspark.sql import functions as F

df = spark.range(0, 1000, 1, 3).selectExpr("id", "nullif(id % 4, 3) AS k", "nullif(id % 37, 0) * 0.5D AS v")
aggregates = [F.count("*"), F.count_distinct("v"), F.avg("id"), F.sum_distinct("v"), F.max("v")]
for rows in (df, df.filter("id < 0")):
    rows.agg(*aggregates).show()
    rows.groupBy("k").agg(*aggregates).orderBy("k").show()
df.groupBy("k").agg(F.count_distinct("k"), F.sum("id")).orderBy("k").show()
