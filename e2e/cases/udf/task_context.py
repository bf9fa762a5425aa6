"""TaskContext tells a function its partition, and is absent in the driver."""

from pyspark import TaskContext
from pyspark.sql import functions as F


def where(_):
    task = TaskContext.get()
    return f"{task.partitionId()} {task.attemptNumber()} {task.cpus()} {task.resources()} {task.getLocalProperty('x')}"


for arrow in (False, True):
    print(spark.range(0, 3, 1, 3).select(F.udf(where, useArrow=arrow)("id").alias("task")).collect())
ids = spark.range(0, 6, 1, 3).select(F.udf(lambda _: TaskContext.get().taskAttemptId(), "long")("id"))
print(ids.distinct().count(), TaskContext.get())
