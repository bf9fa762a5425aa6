import zlib

from pyspark.sql import functions as F

spark.range(1000).selectExpr("id", "id % 4 AS part", "id % 7 AS kind").write.partitionBy("part").parquet("table")
table = spark.read.parquet("table")
is_two = F.udf(lambda n: n == 2, "boolean")
is_lucky = F.udf(lambda n: zlib.adler32(bytes(n)) % 2 == 0, "boolean")

table.where(is_two("kind")).count()  # advice
table.where(is_two("part")).count()  # advice
table.where((table.id > 5) & is_two("part")).count()  # advice
marked = table.withColumn("lucky", is_lucky("kind"))  # advice
marked.where("lucky").count()

table.where(table.part == 2).select(is_two("kind")).collect()
table.where(table.part == 2).where(is_lucky("kind")).count()
table.groupBy("kind").count().where(is_two("count")).collect()
spark.range(100).where(is_two("id")).count()
