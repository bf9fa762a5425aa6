# %% [markdown]
# # What does a Python UDF cost?
#
# This is real PySpark, running in your browser. Press **Run all**, then look at the **Plan**, **Jobs**, **UDF timings**
# and **Advice** of each action. Change anything: your work saves itself.

# %%
from pyspark.sql import functions as F

# Cut the 5 MB file in two, so that two executors share the work.
spark.conf.set("spark.sql.files.maxPartitionBytes", "2560k")

flights = spark.read.parquet("data/flights.parquet")
flights = flights.where("air_time IS NOT NULL")
airlines = spark.read.csv("data/airlines.csv", header=True)

display(
    flights.join(airlines, "carrier")
    .groupBy("name")
    .agg(
        F.count("*").alias("flights"),
        F.round(F.avg("arr_delay"), 1).alias("delay"),
    )
    .orderBy(F.desc("flights"))
    .limit(5)
)

# %% [markdown]
# ## One column, five ways
#
# Each computes a flight's speed. `kindling.compare` checks that they agree, and times them.

# %%
import kindling
import pyarrow.compute as pc


def mph(miles, minutes):
    return miles / minutes * 60


def mph_arrow(miles, minutes):
    return pc.multiply(pc.divide(miles, minutes), 60)


miles = F.col("distance").cast("double")
minutes = F.col("air_time").cast("double")
modes = {
    "built-in": mph,
    "pickled udf": F.udf(mph, "double", useArrow=False),
    "Arrow-optimised udf": F.udf(mph, "double", useArrow=True),
    "pandas_udf": F.pandas_udf(mph, "double"),
    "arrow_udf": F.arrow_udf(mph_arrow, "double"),
}
columns = {name: mode(miles, minutes) for name, mode in modes.items()}
kindling.compare(flights, columns, repeats=3)

# %% [markdown]
# ## Find it in the plan
#
# The Python operator stands out in the **Plan**, and **Advice** offers a faster line.

# %%
@F.udf("double", useArrow=False)
def speed(miles, minutes):
    return miles / minutes * 60


display(
    flights.withColumn("mph", speed("distance", "air_time"))
    .join(airlines, "carrier")
    .groupBy("name")
    .agg(F.round(F.avg("mph")).alias("mph"))
    .orderBy(F.desc("mph"))
    .limit(5)
)
