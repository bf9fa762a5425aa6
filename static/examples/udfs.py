# %% [markdown]
# ## Pickled UDF
#
# Rows are pickled to Python and back, and the function is called once for each.

# %%
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")


@F.udf("string", useArrow=False)
def route(origin, dest):
    return f"{origin}-{dest}"


flights.groupBy(route("origin", "dest").alias("route")).count().orderBy(F.desc("count")).show(5)

# %% [markdown]
# ## Arrow-optimised UDF
#
# The default. Rows travel as Arrow batches, but the function is still called once for each.

# %%
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")


@F.udf("string")
def route(origin, dest):
    return f"{origin}-{dest}"


flights.groupBy(route("origin", "dest").alias("route")).count().orderBy(F.desc("count")).show(5)

# %% [markdown]
# ## pandas UDF
#
# One call for each batch, with pandas Series.

# %%
import pandas as pd
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")


@F.pandas_udf("double")
def km(miles: pd.Series) -> pd.Series:
    return miles * 1.609344


flights.select(F.avg(km("distance")).alias("km")).show()

# %% [markdown]
# ## Arrow UDF
#
# One call for each batch, with Arrow arrays: nothing is converted.

# %%
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")


@F.arrow_udf("double")
def km(miles: pa.Array) -> pa.Array:
    return pc.multiply(miles, 1.609344)


flights.select(F.avg(km("distance")).alias("km")).show()

# %% [markdown]
# ## Iterator UDF
#
# One call for each partition, so costly set-up happens once.

# %%
from collections.abc import Iterator

import pandas as pd
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")


@F.pandas_udf("string")
def city(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
    cities = {"EWR": "Newark", "JFK": "New York", "LGA": "New York"}
    for origin in batches:
        yield origin.map(cities)


flights.groupBy(city("origin").alias("city")).count().orderBy("city").show()

# %% [markdown]
# ## Aggregate UDF
#
# One call for each group. All of its rows are shuffled, because there is no partial aggregate.

# %%
import pandas as pd
from pyspark.sql import functions as F

flights = spark.read.parquet("data/flights.parquet")


@F.pandas_udf("double")
def spread(delay: pd.Series) -> float:
    return delay.quantile(0.75) - delay.quantile(0.25)


flights.groupBy("origin").agg(spread("dep_delay").alias("spread")).orderBy("origin").show()

# %% [markdown]
# ## applyInPandas
#
# Each group arrives as one pandas frame, which must fit in memory.

# %%
flights = spark.read.parquet("data/flights.parquet")


def worst(group):
    return group.nlargest(1, "dep_delay")


delays = flights.select("origin", "carrier", "dep_delay")
delays.groupBy("origin").applyInPandas(worst, delays.schema).orderBy("origin").show()

# %% [markdown]
# ## applyInArrow
#
# Each group arrives as one Arrow table.

# %%
flights = spark.read.parquet("data/flights.parquet")


def longest(group):
    return group.sort_by([("distance", "descending")]).slice(0, 1)


trips = flights.select("origin", "dest", "distance")
trips.groupBy("origin").applyInArrow(longest, trips.schema).orderBy("origin").show()

# %% [markdown]
# ## Cogrouped UDF
#
# The groups of two tables meet in one call.

# %%
import pandas as pd

flights = spark.read.parquet("data/flights.parquet")
weather = spark.read.parquet("data/weather.parquet")


def summary(key, left, right):
    return pd.DataFrame([(key[0], len(left), right["temp"].max())])


left = flights.select("origin").groupBy("origin")
right = weather.select("origin", "temp").groupBy("origin")
left.cogroup(right).applyInPandas(summary, "origin string, flights long, hottest double").show()

# %% [markdown]
# ## mapInPandas
#
# Frames in, frames out, with any number of rows.

# %%
flights = spark.read.parquet("data/flights.parquet")


def very_late(frames):
    for frame in frames:
        yield frame[frame["dep_delay"] > 900]


delays = flights.select("carrier", "dest", "dep_delay")
delays.mapInPandas(very_late, delays.schema).show()

# %% [markdown]
# ## mapInArrow
#
# Arrow batches in, Arrow batches out.

# %%
import pyarrow.compute as pc

flights = spark.read.parquet("data/flights.parquet")


def very_late(batches):
    for batch in batches:
        yield batch.filter(pc.greater(batch["dep_delay"], 900))


delays = flights.select("carrier", "dest", "dep_delay")
delays.mapInArrow(very_late, delays.schema).show()

# %% [markdown]
# ## Table function (UDTF)
#
# One call gives any number of rows.

# %%
from pyspark.sql import functions as F


@F.udtf(returnType="position int, word string")
class Words:
    def eval(self, text):
        yield from enumerate(text.split())


Words(F.lit("Envoy Air Inc.")).show()
