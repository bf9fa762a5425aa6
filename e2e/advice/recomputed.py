import zlib

from pyspark.sql import functions as F

checksum = F.udf(lambda n: zlib.adler32(str(n).encode()), "long")

costly = spark.range(6000).withColumn("sum", checksum("id"))  # advice
costly.agg(F.max("sum")).collect()
costly.where("sum % 2 = 0").count()

totals = spark.range(60_000).groupBy((F.col("id") % 100).alias("key")).count()  # advice
totals.count()
totals.orderBy("key").show(2)
totals.agg(F.max("count")).collect()

cached = spark.range(7000).withColumn("sum", checksum("id")).cache()
cached.agg(F.max("sum")).collect()
cached.where("sum % 2 = 0").count()
cached.agg(F.min("sum")).collect()

# Only the last action computes the column for more than a few rows.
once = spark.range(8000).withColumn("sum", checksum("id"))
once.count()
once.show(2)
once.agg(F.max("sum")).collect()

cheap = spark.range(70_000).where("id > 5")
for _ in range(3):
    cheap.count()
