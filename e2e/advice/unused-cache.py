from pyspark.sql import functions as F

once = spark.range(100).withColumn("x", F.col("id") * 2).cache()  # advice
once.count()
dropped = spark.range(200).withColumn("y", F.col("id") * 3)
dropped.persist()  # advice
dropped.agg(F.sum("y")).collect()
dropped.unpersist()

twice = spark.range(300).cache()
twice.count()
twice.agg(F.sum("id")).collect()
twice.unpersist()
never_filled = spark.range(400).cache()
joined = spark.range(500).cache()
joined.join(joined.selectExpr("id + 1 AS id"), "id").count()
