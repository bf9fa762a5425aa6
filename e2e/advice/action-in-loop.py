from pyspark.sql import functions as F

df = spark.range(100).selectExpr("id", "id % 5 AS kind", "concat('t', id % 3) AS team")
df.createOrReplaceTempView("members")

for kind in range(5):
    df.where(df.kind == kind).count()  # advice
sums = {team: df.where(f"team = '{team}'").agg(F.sum("id")).first() for team in ("t0", "t1", "t2")}  # advice
for kind in range(3):
    spark.sql(f"SELECT avg(id) FROM members WHERE id > 4 AND kind = {kind}").collect()  # advice

for floor in range(5):
    df.where(df.id > floor).count()
for name in df.columns:
    df.select(name).distinct().count()
for size in (10, 20, 30):
    spark.range(size).count()
for _ in range(3):
    df.where(df.kind == 1).count()
df.where(df.kind == 1).count()
df.where(df.kind == 2).count()
df.where(df.kind == 3).count()
for row in df.groupBy("kind").count().collect():
    print(row.kind)
