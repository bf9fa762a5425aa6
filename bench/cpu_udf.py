"""Times a UDF that does nothing but compute, against the global `spark`; prints one JSON line."""

import json
import statistics
import time

from pyspark.sql import functions as F

RUNS = 3


@F.udf("long", useArrow=False)
def collatz_steps(number: int) -> int:
    steps = 0
    while number > 1:
        number, steps = number // 2 if number % 2 == 0 else 3 * number + 1, steps + 1
    return steps


seconds = []
for _ in range(1 + RUNS):
    start = time.perf_counter()
    answer = spark.range(100_000, 220_000, 1, 4).select(F.sum(collatz_steps("id"))).collect()
    seconds.append(time.perf_counter() - start)
print(json.dumps({"udf": "collatz", "ms": round(1000 * statistics.median(seconds[1:]), 1), "answer": answer}))
