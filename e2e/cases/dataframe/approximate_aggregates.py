"""Approximate aggregates give Spark's own estimates, outside the range that docs/execution.md names."""

from pyspark.sql import functions as F

for rows in [10, 300, 450, 1000, 5000, 120_000]:
    df = spark.range(0, rows, 1, 3).select("id", (F.col("id") * 7919 % 10007).alias("x"))
    counts = [F.approx_count_distinct("id", rsd) for rsd in (0.3, 0.05, 0.01)]
    print(*df.select(*counts, F.approx_count_distinct(F.col("id").cast("string"))).first())
    print(*df.select(F.percentile_approx("x", [0.1, 0.5, 0.99]), F.percentile_approx("x", 0.3, 10)).first())
print(spark.range(0, 200, 1, 2).select(F.histogram_numeric("id", F.lit(5))).first()[0])
for rows in [11, 12, 13, 30]:
    df = spark.range(0, rows, 1, 2).select((F.col("id") * 37 - 50).alias("x"))
    print(*df.select(F.collect_set("x"), F.collect_set(F.col("x").cast("string"))).first())
