"""Filters, limits and pruning around joins, unions and windows do not change the rows."""

import itertools

spark.range(7).selectExpr("nullif(id % 4, 3) AS k", "nullif(id, 2) AS v").createOrReplaceTempView("l")
spark.range(6).selectExpr("nullif(id % 5 + 1, 5) AS k", "nullif(id, 0) AS w").createOrReplaceTempView("r")


def run(query):
    print(query, sorted((tuple(row) for row in spark.sql(query).collect()), key=repr))


kinds = ["INNER", "LEFT", "RIGHT", "FULL"]
conditions = ["l.k = r.k AND v > 1 AND w < 5", "l.k <=> r.k AND l.k > 1", "v > w + 3", "false"]
filters = ["l.k = 2", "w IS NULL", "coalesce(w, 9) > 4", "v > 4 OR w > 4", "(v = 1 AND w = 5) OR (v = 6 AND w = 1)"]
for kind, on, where in itertools.product(kinds, conditions, filters):
    run(f"SELECT v, w FROM l {kind} JOIN r ON {on} WHERE {where}")
for kind, on in itertools.product(["SEMI", "ANTI"], conditions):
    run(f"SELECT v FROM l {kind} JOIN r ON {on}")
for query in [
    "SELECT a.v, b.v, w FROM l a, l b, r WHERE a.k = r.k AND b.v = r.w",
    "SELECT * FROM (SELECT k, v FROM l UNION ALL SELECT w, k FROM r) WHERE v = 1",
    "SELECT * FROM (SELECT k, v, sum(v) OVER (PARTITION BY k) s FROM l) WHERE k = 1 AND v > 1",
    "SELECT * FROM (SELECT k, count(*) n FROM l GROUP BY ROLLUP(k)) WHERE k IS NULL",
    "SELECT * FROM (SELECT v FROM l ORDER BY v DESC LIMIT 3) WHERE v < 6",
    "SELECT * FROM (SELECT v FROM l ORDER BY v LIMIT 5 OFFSET 1) LIMIT 2 OFFSET 1",
    "SELECT count(*) FROM (SELECT * FROM l LEFT JOIN r USING (k) LIMIT 4)",
    "SELECT count(*), max(v) FROM l WHERE false",
    "SELECT count(*) FROM (SELECT max(v) FROM l WHERE v > 99)",
    "SELECT k, count(DISTINCT v % 2), sum(DISTINCT v % 2) FROM l GROUP BY k",
    "SELECT count(DISTINCT k), count(DISTINCT v), count(*) FROM l",
    "SELECT k, count(DISTINCT k) FROM l GROUP BY k",
    "SELECT d, count(*) FROM (SELECT (v - 3) * 0.0D AS d FROM l) GROUP BY d",
]:
    run(query)
