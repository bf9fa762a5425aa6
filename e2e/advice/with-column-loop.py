from functools import reduce

from pyspark.sql import functions as F

base = spark.range(3)

df = base
for n in range(30):
    df = df.withColumn(f"c{n}", F.col("id") + n)  # advice
df.collect()
reduce(lambda df, n: df.withColumn(f"c{n}", F.lit(n)), range(30), base).collect()  # advice

df = base
for n in range(3):
    df = df.withColumn(f"c{n}", F.lit(n))
df.collect()
apart = [base.withColumn("n", F.lit(n)) for n in range(30)]
base.withColumns({f"c{n}": F.lit(n) for n in range(30)}).collect()
