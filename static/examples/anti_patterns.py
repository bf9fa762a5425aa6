# %% [markdown]
# ## A UDF that a built-in can replace
#
# Run it, then apply the rewrite under **Advice**.

# %%
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")


@F.udf("string")
def haul(miles):
    return "long" if miles > 1500 else "short"


flights.groupBy(haul("distance").alias("haul")).count().show()

# %% [markdown]
# ## A row UDF over many rows
#
# Python is called once for each flight. Try **Compare modes** under **UDF timings**.

# %%
import textwrap

from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")


@F.udf("string", useArrow=False)
def listed(code):
    return textwrap.indent(code, "- ")


flights.select(F.max(listed("dest"))).show()

# %% [markdown]
# ## A UDF in a filter
#
# The scan cannot look inside Python, so it reads every row. Compare with `F.col("month") == 12`.

# %%
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")
in_december = F.udf(lambda month: month == 12, "boolean")

print(flights.where(in_december("month")).count())

# %% [markdown]
# ## A wrong return type
#
# A pickled UDF turns results of the wrong type into NULL, without an error.

# %%
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")
hours = F.udf(lambda minute: minute / 60, "int", useArrow=False)

flights.select("minute", hours("minute").alias("hours")).show(5)

# %% [markdown]
# ## Looping over collect()
#
# Every row travels to the driver. A filter and a sum would send one.

# %%
flights = spark.read.parquet("data/flights.parquet")

miles = 0
for row in flights.where("month <= 3").select("origin", "distance").collect():
    if row.origin == "JFK":
        miles += row.distance
print(miles)

# %% [markdown]
# ## Actions in a loop
#
# Each count reads the file again. One `groupBy` gives them all.

# %%
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")

for month in range(1, 13):
    print(month, flights.where(F.col("month") == month).count())

# %% [markdown]
# ## withColumn in a loop
#
# Each call adds a projection to analyse. `withColumns` adds one.

# %%
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")

wide = flights.select("distance")
for n in range(60):
    wide = wide.withColumn(f"over_{n}", F.col("distance") > n * 50)
print(wide.where("over_59").count())

# %% [markdown]
# ## Comparing with None
#
# `== None` is never true. `isNull()` finds the cancelled flights.

# %%
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")

print(flights.where(F.col("dep_time") == None).count())

# %% [markdown]
# ## Inferring a large file's schema
#
# The file is read once for its types, and again for the answer. A `schema=` saves a pass.

# %%
flights = spark.read.csv("data/flights.csv.gz", header=True, inferSchema=True)

flights.groupBy("origin").count().show()

# %% [markdown]
# ## Shuffling to join a small table
#
# Both sides are shuffled. Broadcasting the 16 airlines would move almost nothing.

# %%
flights = spark.read.parquet("data/flights.parquet")
airlines = spark.read.parquet("data/airlines.parquet")

spark.conf.set("spark.sql.autoBroadcastJoinThreshold", -1)
flights.join(airlines, "carrier").groupBy("name").count().show(5)
spark.conf.unset("spark.sql.autoBroadcastJoinThreshold")

# %% [markdown]
# ## Repartitioning to shrink
#
# `repartition` shuffles every row. `coalesce` joins partitions where they are.

# %%
numbers = spark.range(0, 1_000_000, 1, 8)

numbers.repartition(2).write.mode("overwrite").parquet("numbers")

# %% [markdown]
# ## Recomputing without a cache
#
# Each action repeats the work before it, unless `cache()` keeps the result.

# %%
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")
by_plane = flights.groupBy("tailnum", "month").agg(F.median("arr_delay").alias("delay"))

print(by_plane.where("delay > 60").count())
print(by_plane.where("delay < -30").count())
by_plane.agg(F.max("delay")).show()

# %% [markdown]
# ## A cache that is never read again
#
# Filling a cache costs time and memory, and pays off only on the second use.

# %%
flights = spark.read.parquet("data/flights.parquet")
late = flights.where("dep_delay > 60").cache()

count = late.count()
late.unpersist()
print(count)

# %% [markdown]
# ## A skewed group
#
# One task gets nearly all rows. See the partitions under **Jobs**.

# %%
from pyspark.sql import Window
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")
by_lateness = Window.partitionBy(F.when(F.col("dep_delay") > 120, F.col("dest"))).orderBy("distance")

flights.select(F.rank().over(by_lateness).alias("rank")).agg(F.max("rank")).show()

# %% [markdown]
# ## A misread file
#
# The separator is a semicolon, so everything lands in one column.

# %%
from pathlib import Path

Path("prices.csv").write_text("item;price;stock\ntea;3,50;12\ncoffee;4,20;7\n")

spark.read.csv("prices.csv", header=True).show()
