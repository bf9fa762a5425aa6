"""The physical plan has Spark's operators, in Spark's tree, with Spark's pipeline marks."""

import contextlib
import io
import re

from pyspark.sql import Window
from pyspark.sql import functions as F

r = spark.range(100).withColumn("k", F.col("id") % 3)
big = spark.range(10**8).withColumn("n", F.col("id") % 7)
local = spark.createDataFrame([(1, 1.5), (2, None)], "a long, d double")
pickled = F.udf(lambda x: x, "long", useArrow=False)
arrow = F.udf(lambda x: x, "long")
by_k = Window.partitionBy("k").orderBy("id")
queries = {
    "udf in filter and select": r.filter(pickled("id") > 1).select(arrow("id"), "k").limit(3),
    "filter on a udf's column": r.select(arrow("id").alias("x")).filter("x > 1"),
    "top k": r.orderBy("k").limit(3).select("id"),
    "limit below aggregate": r.limit(3).groupBy().count(),
    "offset": r.offset(2).limit(3),
    "window": r.withColumn("a", F.rank().over(by_k)),
    "explode": r.select("id", F.explode(F.array("id", "k"))),
    "rollup": r.rollup("k").count(),
    "having": r.groupBy("k").count().filter("count > 1"),
    "needless sort": r.orderBy("k").groupBy("k").count(),
    "repartitions": r.repartition(2).repartition(3).coalesce(2),
    "unions": r.union(r).union(r).filter("k = 1"),
    "broadcast": big.join(local, big.id == local.a),
    "sort merge": r.join(local.hint("merge"), r.k == local.a).groupBy("d").count(),
    "shuffled hash": r.join(local.hint("shuffle_hash"), r.id == local.a),
    "nested loop": r.join(local, r.id < local.a, "left"),
    "outer made inner": r.join(big, r.k == big.n, "left").filter(big.id > 3),
    "semi": big.join(r, "id", "semi"),
    "local rows": local.filter("a > 1").select(F.col("d") * 2),
    "nothing": r.filter("1 = 2").groupBy("k").count(),
}
for adaptive in ("true", "false"):
    spark.conf.set("spark.sql.adaptive.enabled", adaptive)
    for title, df in queries.items():
        with contextlib.redirect_stdout(io.StringIO()) as plan:
            df.select("*").explain()
        print(title, *re.findall(r"^[ :+-]*(?:\*\(\d+\) )?\w+", plan.getvalue(), re.M), sep="\n")
spark.conf.unset("spark.sql.adaptive.enabled")
