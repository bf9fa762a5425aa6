from pyspark.sql import functions as F

df = spark.createDataFrame([(1, "a"), (2, None)], "id int, name string")
nothing = None

df.filter(F.col("name") == None).show()  # advice
df.filter(df.name != None).show()  # advice
df.select(F.when(df["name"] == nothing, 0).otherwise(1)).show()  # advice
df.filter(df.name == F.lit(None)).show()  # advice
df.filter("name = NULL").show()  # advice

df.filter(df.name.isNull()).show()
df.filter(df.name.eqNullSafe(None)).show()
df.filter("name IS NULL OR name = 'name = NULL'").show()
print([row for row in df.collect() if row.name == None])
df.select(F.udf(lambda name: name == None, "boolean")("name")).show()
