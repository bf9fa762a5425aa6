"""Results without an orderBy come in Spark's order."""

from pyspark.sql import Window
from pyspark.sql import functions as F

left = spark.createDataFrame([(3, "c"), (1, "a"), (None, "n"), (2, "b"), (1, "A"), (5, "e")], "k int, l string")
right = spark.createDataFrame([(1, "x"), (4, "w"), (1, "y"), (None, "m"), (3, "z"), (1, "v")], "k int, r string")


def show(label, df):
    print(label, [tuple(row) for row in df.collect()])


for hint in ["broadcast", "merge", "shuffle_hash"]:
    for how in ["inner", "left", "right", "full", "semi", "anti"]:
        show(f"{hint} {how}", left.join(right.hint(hint), "k", how))
for how in ["inner", "left", "right", "full", "semi"]:
    show(f"loop {how}", left.join(right.hint("broadcast"), left.k > right.k, how))
show("cross", left.limit(2).crossJoin(right))
show("groups", left.groupBy("k").count())
show("lists", left.groupBy("k").agg(F.collect_list("l")))
show("strings", left.groupBy("k").agg(F.max("l")))
show("distinct", left.select("k").distinct())
show("count distinct", left.groupBy("k").agg(F.count_distinct("l")))
show("duplicates", left.dropDuplicates(["k"]))
show("rollup", left.rollup("k", "l").count())
show("window", left.select("l", F.row_number().over(Window.partitionBy("k").orderBy("l"))))
show("ties", left.orderBy(F.col("k").desc()))
show("intersect", left.select("k").intersect(right.select("k")))
show("except all", right.select("k").exceptAll(left.select("k")))
placed = F.spark_partition_id()
show("round robin", left.repartition(4).select("l", placed))
mixed = spark.range(9).selectExpr("id", "id > 3", "id / 3", "CAST(id - 4 AS DECIMAL(30, 2))", "repeat('ab', id)")
show("round robin of many types", mixed.repartition(3).select("id", "*", placed))
show("with replacement", spark.range(0, 20, 1, 2).sample(True, 1.5, 7))
show("tail", spark.createDataFrame(spark.range(0, 20, 1, 5).tail(6)))
