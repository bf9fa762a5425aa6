from pyspark.sql import functions as F


@F.udf("int", useArrow=False)  # advice
def half(n):
    return n / 2


df = spark.range(10)
df.select(half("id")).collect()
as_double = F.udf(lambda n: n + 1, "double", useArrow=False)  # advice
fitting = F.udf(lambda n: n + 1, "long", useArrow=False)
df.select(as_double("id"), fitting("id")).collect()
df.select(F.udf(lambda n: [n, "x"], "array<int>", useArrow=False)("id")).collect()  # advice

df.select(F.udf(lambda n: n / 2, "double", useArrow=False)("id")).collect()
df.select(F.udf(lambda n: n if n % 2 else None, "int", useArrow=False)("id")).collect()
df.select(F.udf(lambda n: n, "string", useArrow=False)("id")).collect()
