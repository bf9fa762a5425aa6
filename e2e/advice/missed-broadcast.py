from pyspark.sql import functions as F

large = spark.range(20_000).withColumn("key", F.col("id") % 10)
small = spark.range(10).selectExpr("id AS key", "id * 2 AS value")

large.join(small, "key").count()
spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)

joined = large.join(small, "key")  # advice
joined.groupBy("value").count().collect()
large.join(small, "key", "left").agg(F.sum("value")).collect()  # advice

large.join(F.broadcast(small), "key").count()
large.join(small, "key", "full").count()
small.join(large, "key", "left").count()
large.join(spark.range(15_000), "id").count()
small.join(spark.range(300).toDF("key"), "key").count()
