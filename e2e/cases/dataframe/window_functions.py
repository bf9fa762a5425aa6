"""Offsets, ranks and frames over nulls, ties, dates and descending keys."""

import logging

from pyspark.errors import PySparkException

logging.disable()
df = spark.sql("""
    SELECT *, date_add(DATE'2024-01-30', k) AS day, timestamp_seconds(k * 3600) AS at, k / 2 AS half FROM VALUES
      (1, 'a', 1, 10), (2, 'a', 2, NULL), (3, 'a', 2, 30), (4, 'a', 5, NULL), (5, 'a', NULL, 50), (6, 'b', 40, 5),
      (7, 'b', 7, 3), (8, NULL, 1, NULL)
    t(id, g, k, v)
""")
CALLS = """
lag(v) OVER w; lead(v, 2, -1) OVER w; lag(v, -1) OVER w; lag(v, 0) OVER w; lag(v) IGNORE NULLS OVER w
lead(v, 2, id) IGNORE NULLS OVER w; lag(v, 1, '7') OVER w; lag(v, 1, 2.5) OVER w; lag(v, 1, array(1)) OVER w
lag(g, 1, 0) OVER w; lag(v, v) OVER w; nth_value(v, 2) OVER w; nth_value(v, 2) IGNORE NULLS OVER w; ntile(3) OVER w
ntile(9) OVER w; ntile(0) OVER w; counter_diff(v) OVER w; counter_diff(-v) OVER w; counter_diff(v / 4BD) OVER w
counter_diff(id, at) OVER (ORDER BY id); counter_diff(v) OVER (ORDER BY id); last(v, true) OVER w
rank() OVER (ORDER BY k); dense_rank() OVER (ORDER BY k DESC); percent_rank() OVER (PARTITION BY g ORDER BY k)
cume_dist() OVER (ORDER BY k NULLS LAST); sum(v) FILTER (WHERE id > 1) OVER w; collect_list(v) OVER w
sum(id) OVER (ORDER BY k RANGE BETWEEN 1 PRECEDING AND 3 FOLLOWING); median(v) OVER (PARTITION BY g)
sum(id) OVER (ORDER BY k DESC RANGE BETWEEN 3 PRECEDING AND 1 PRECEDING); stddev(v) OVER (ORDER BY id ROWS 2 PRECEDING)
sum(id) OVER (ORDER BY half RANGE BETWEEN 0.5 PRECEDING AND UNBOUNDED FOLLOWING); count(*) OVER ()
sum(id) OVER (ORDER BY day RANGE 3 PRECEDING); sum(id) OVER (ORDER BY day RANGE INTERVAL 1 MONTH PRECEDING)
sum(id) OVER (ORDER BY day RANGE INTERVAL 3 DAYS PRECEDING); sum(id) OVER (ORDER BY at RANGE INTERVAL 3 HOURS PRECEDING)
count(v) OVER (ORDER BY id ROWS BETWEEN 2 FOLLOWING AND 3 FOLLOWING); min(g) OVER (ORDER BY id DESC)
"""
df.createOrReplaceTempView("t")
for call in CALLS.strip().replace("\n", ";").split(";"):
    try:
        result = spark.sql(f"SELECT {call} FROM t WINDOW w AS (PARTITION BY g ORDER BY id) ORDER BY id")
        field = result.schema[0]
        print(call.strip(), field.dataType.simpleString(), field.nullable, [row[0] for row in result.collect()])
    except PySparkException as error:
        print(call.strip(), error.getCondition())
