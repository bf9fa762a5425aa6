df = spark.range(0, 8000, 1, 8)

df.repartition(2).write.parquet("two")  # advice
df.repartition(1).write.parquet("one")  # advice

df.coalesce(2).write.parquet("merged")
df.repartition(16).write.parquet("more")
df.repartition(8).write.parquet("same")
df.repartition(2, "id").write.parquet("by key")
# All the rows lie in the first partitions, and only a shuffle can spread them.
df.where("id < 2000").repartition(2).write.parquet("balanced")
