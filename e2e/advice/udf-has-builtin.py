import math
import re
import tempfile
import zlib
from datetime import timedelta

import pandas as pd
from pyspark.sql import functions as F

df = spark.sql("""SELECT *, DATE'2024-02-27' + CAST(id AS INT) AS day FROM VALUES
    (1, 95, 2.5D, ' Kim ', 'a-12'), (2, 85, 0.5D, 'lee', 'b'), (3, NULL, NULL, NULL, NULL), (4, 10, -3.5D, '', 'c-7')
    AS t(id, score, x, name, code)""")
DIGITS = re.compile(r"(\d+)")


@F.udf("string")
def grade(score):
    if score is None:
        return None
    if score >= 90:
        return "A"
    return "B" if score >= 80 else "C"


@F.udf("int", useArrow=False)
def number_in(code):
    found = DIGITS.search(code or "")
    return int(found.group(1)) if found else None


@F.pandas_udf("double")
def fahrenheit(celsius: pd.Series) -> pd.Series:
    return celsius * 9 / 5 + 32


shout = F.udf(lambda text: text.strip().upper() if text else None)
df.withColumn("grade", grade("score")).collect()  # advice
df.select(number_in(df.code), "id").collect()  # advice
df.select(shout(F.col("name")).alias("name")).show()  # advice
df.select(fahrenheit("x")).collect()  # advice
df.select(F.udf(lambda x: None if x is None else round(x), "int")("x")).collect()  # advice
df.where(F.udf(lambda name: name in ("lee", "park"), "boolean")("name")).count()  # advice
df.select(F.udf(lambda a, b: f"{a}/{b}")("id", "name")).collect()  # advice
df.select(F.udf(lambda day: (day + timedelta(days=1)).strftime("%Y.%m.%d"))("day")).collect()  # advice
df.select(F.udf(lambda n: math.sqrt(n) + n // 2, "double")("id")).collect()  # advice
df.select(F.udf(lambda row: row.id + row["id"], "int")(F.struct("id"))).collect()  # advice
spark.udf.register("twice", lambda n: n * 2, "long")
spark.sql("SELECT twice(id) FROM range(3)").collect()  # advice
with tempfile.TemporaryDirectory() as folder:
    df.write.parquet(f"{folder}/scores")
    spark.read.parquet(f"{folder}/scores").select(grade("score")).collect()  # advice

# No built-in does these.
df.select(F.udf(lambda code: zlib.adler32(str(code).encode()), "long")("code")).collect()
df.select(F.pandas_udf(lambda x: x - x.mean(), "double")("x")).collect()
# This one translates, but Python and Spark write large floats differently.
df.select(F.udf(lambda n: str(n * 1e20))("id")).collect()
# Never run.
df.select(grade("id"))
# The fixed form.
df.withColumn("grade", F.when(df.score >= 90, "A").when(df.score >= 80, "B").when(df.score < 80, "C")).collect()
