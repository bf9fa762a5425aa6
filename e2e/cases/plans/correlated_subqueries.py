"""Subqueries of every shape give Spark's rows, with NULLs and unmatched rows on both sides."""

spark.sql("SELECT * FROM VALUES (1, 10), (2, 20), (2, NULL), (3, 5), (NULL, 7), (9, 0) t(k, v)").createOrReplaceTempView("l")
spark.sql("SELECT * FROM VALUES (1, 10), (1, 11), (2, NULL), (3, 4), (3, 5), (NULL, 7) t(k, w)").createOrReplaceTempView("r")
for query in [
    "SELECT k, (SELECT count(*) FROM r WHERE r.k = l.k) FROM l",
    "SELECT k, (SELECT coalesce(sum(w), -1) FROM r WHERE r.k + 1 = l.k * 2) FROM l",
    "SELECT k, (SELECT size(collect_list(w)) FROM r WHERE r.k = l.k) FROM l",
    "SELECT k, (SELECT count(*) FROM r WHERE r.k = l.k HAVING count(*) < 2) FROM l",
    "SELECT k, (SELECT count(w) FROM r WHERE r.k < l.k) FROM l",
    "SELECT k, (SELECT max(w) FROM r WHERE r.k = l.k OR r.w = l.v) FROM l",
    "SELECT k, (SELECT count(*) FROM r WHERE r.k <=> l.k) FROM l",
    "SELECT k, (SELECT max(w) FROM r WHERE r.k = l.k GROUP BY r.k) FROM l",
    "SELECT k, (SELECT w FROM r WHERE r.k = l.k ORDER BY w DESC LIMIT 1) FROM l",
    "SELECT k, (SELECT r.k FROM r WHERE r.w = l.v) FROM l",
    "SELECT k, (SELECT w FROM r WHERE r.k = l.k) FROM l",
    "SELECT k, (SELECT w FROM r) FROM l",
    "SELECT k, (SELECT w FROM r WHERE w > 99), (SELECT l.v + 1) FROM l",
    "SELECT k FROM l WHERE (SELECT count(*) FROM r WHERE r.k = l.k) = 0",
    "SELECT k FROM l WHERE v > (SELECT avg(w) FROM r)",
    "SELECT k, sum(v) FROM l GROUP BY k HAVING sum(v) > (SELECT min(w) FROM r WHERE r.k = l.k)",
    "SELECT k FROM l WHERE EXISTS (SELECT 1 FROM r WHERE r.k = l.k AND r.w <> l.v)",
    "SELECT k FROM l WHERE NOT EXISTS (SELECT 1 FROM r WHERE r.k > l.k)",
    "SELECT k FROM l WHERE EXISTS (SELECT max(w) FROM r WHERE r.k = l.k)",
    "SELECT k FROM l WHERE EXISTS (SELECT 1 FROM r WHERE r.k = l.k GROUP BY r.k HAVING count(*) > 1)",
    "SELECT k FROM l WHERE v = 0 OR EXISTS (SELECT 1 FROM r WHERE r.w = l.v)",
    "SELECT k, EXISTS (SELECT 1 FROM r WHERE w > 10), EXISTS (SELECT 1 FROM r WHERE w > 11) FROM l",
    "SELECT k FROM l WHERE k IN (SELECT k FROM r)",
    "SELECT k FROM l WHERE k NOT IN (SELECT k FROM r)",
    "SELECT k FROM l WHERE k NOT IN (SELECT k FROM r WHERE k > 1)",
    "SELECT k FROM l WHERE k NOT IN (SELECT k FROM r WHERE k > 99)",
    "SELECT k FROM l WHERE 9 NOT IN (SELECT k FROM r WHERE k > 1)",
    "SELECT k, v FROM l WHERE v NOT IN (SELECT w FROM r WHERE r.k = l.k)",
    "SELECT k, v FROM l WHERE (k, v) IN (SELECT k, w FROM r)",
    "SELECT k, v FROM l WHERE (k, v) NOT IN (SELECT k, w FROM r)",
    "SELECT k FROM l WHERE v = 0 OR k NOT IN (SELECT k FROM r)",
    "SELECT k, k IN (SELECT k FROM r), k NOT IN (SELECT k FROM r WHERE k > 1) FROM l",
    "SELECT k, v, v IN (SELECT w FROM r WHERE r.k = l.k) FROM l",
    "SELECT k FROM l WHERE v IN (SELECT max(w) FROM r WHERE r.k >= l.k - 2 AND r.k > 1)",
    "SELECT k FROM l WHERE EXISTS (SELECT 1 FROM r WHERE r.k = l.k AND w > (SELECT min(w) FROM r s WHERE s.k = r.k))",
    "SELECT l.k, x.* FROM l, LATERAL (SELECT w + v AS t FROM r WHERE r.k = l.k) x",
    "SELECT l.k, x.* FROM l LEFT JOIN LATERAL (SELECT w FROM r WHERE r.k = l.k ORDER BY w LIMIT 1) x",
    "SELECT l.k, x.* FROM l, LATERAL (SELECT w FROM r WHERE r.k = l.k UNION ALL SELECT v) x",
    "SELECT l.k, x.* FROM l, LATERAL (SELECT w, rank() OVER (ORDER BY w DESC) FROM r WHERE r.k = l.k) x",
    "SELECT l.k, x.* FROM l, LATERAL (SELECT count(*), max(w) FROM r WHERE r.k > l.k) x",
    "SELECT l.k, x.* FROM l, LATERAL (SELECT v * 2 AS a) x WHERE a > 10",
    "SELECT l.k, x.* FROM l, LATERAL explode(array(k, v)) x",
]:
    try:
        rows = sorted((tuple(row) for row in spark.sql(query).collect()), key=repr)
    except Exception as error:
        rows = error.getCondition()
    print(query, rows, sep="\n  ")
