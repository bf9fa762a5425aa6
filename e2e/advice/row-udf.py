import zlib

import pandas as pd
from pyspark.sql import functions as F


def checksum(n):
    return zlib.adler32(str(n).encode())


many, few = spark.range(20_000), spark.range(200)
many.select(F.sum(F.udf(checksum, "long")("id"))).collect()  # advice
many.select(F.sum(F.udf(checksum, "long", useArrow=False)("id"))).collect()  # advice
spark.udf.register("checksum", checksum, "long")
spark.sql("SELECT sum(checksum(id)) FROM range(20000)").collect()  # advice

few.select(F.udf(checksum, "long")("id")).collect()
many.select(F.udf(checksum, "long")("id")).show(3)
many.select(F.udf(checksum, "long")("id")).count()


@F.pandas_udf("long")
def in_batches(ids: pd.Series) -> pd.Series:
    return ids.map(checksum)


many.select(F.sum(in_batches("id"))).collect()
