from pyspark.sql import functions as F

df = spark.range(6000).withColumn("kind", F.col("id") % 3)

rows = df.collect()  # advice
total = 0
for row in rows:
    total += row.id
odd = [row for row in df.collect() if row.kind == 1]  # advice
for _, row in df.toPandas().iterrows():  # advice
    total += row["kind"]


def fetch():
    return df.collect()  # advice


for position, row in enumerate(fetch()):
    total += position * row.kind

for row in df.groupBy("kind").count().collect():
    total += row["count"]
rows = df.collect()
print(len(rows), [row.id for row in rows[:3]])
rows = df.limit(3).collect()
print([row.id for row in rows])
frame = df.toPandas()
for name in frame:
    print(frame[name].sum())
