"""Times the wait for a session's first UDF against the global `spark`; prints one JSON line."""

import json
import time

from pyspark.sql import functions as F

spark.range(3).collect()
start = time.perf_counter()
answer = spark.range(3).select(F.udf(lambda x: x + 1, "long")("id")).collect()
print(json.dumps({"wait": "first UDF", "ms": round(1000 * (time.perf_counter() - start), 1), "answer": answer}))
