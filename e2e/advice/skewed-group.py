from pyspark.sql import Window
from pyspark.sql import functions as F

rows = spark.range(20_000)
skewed = rows.withColumn("key", F.when(F.col("id") % 10 > 0, 0).otherwise(F.col("id") % 70))
even = rows.withColumn("key", F.col("id") % 3)


def first(group):
    return group.head(1)


skewed.groupBy("key").applyInPandas(first, skewed.schema).collect()  # advice
skewed.select(F.rank().over(Window.partitionBy("key").orderBy("id")).alias("n")).agg(F.max("n")).collect()  # advice
skewed.repartition(4, "key").write.parquet("skewed")  # advice

even.groupBy("key").applyInPandas(first, even.schema).collect()
even.repartition(4, "key").write.parquet("even")
skewed.limit(100).groupBy("key").applyInPandas(first, skewed.schema).collect()
# Partial counts are merged before the shuffle, so the heavy key costs nothing.
skewed.groupBy("key").count().collect()
