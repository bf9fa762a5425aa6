"""Seeded chains of DataFrame operations give Spark's rows, however the optimiser rearranges them."""

import random
import zlib

from pyspark.sql import Window
from pyspark.sql import functions as F

COLUMNS = ["a", "b", "c"]
VALUES = ["{0}", "{0}", "{0} + 1", "{0} - {1}", "coalesce({0}, {1}, 7)", "nullif({0}, 2)", "if({0} > {1}, {1}, 0)", "3L"]
TESTS = [
    "{0} = 1",
    "{0} > {1}",
    "{0} IS NULL",
    "{0} IS NOT NULL",
    "{0} <=> {1}",
    "NOT ({0} < 2 AND {1} > 1)",
    "{0} IN (0, 2, NULL)",
    "{0} = 2 OR {1} IS NULL",
    "coalesce({0}, 0) < 2",
]


def source(rng):
    if rng.random() < 0.3:
        return spark.createDataFrame([(1, 1, None), (2, None, 0), (None, 3, 2), (1, 1, None)], "a long, b long, c long")
    return spark.range(rng.choice([1, 6, 9])).selectExpr("id % 4 AS a", "nullif(id % 3, 0) AS b", "nullif(id, 5) AS c")


def fill(rng, templates, columns=COLUMNS):
    return rng.choice(templates).format(*rng.sample(columns, 2))


def join(rng, df, depth):
    other, kind = query(rng, depth - 2).toDF("x", "y", "z"), rng.choice("inner inner left right full semi anti".split())
    both = [*COLUMNS, "x", "y", "z"]
    on = [f"{rng.choice(COLUMNS)} {rng.choice(['=', '=', '=', '<=>', '<'])} {rng.choice('xyz')}"]
    on += [f"({fill(rng, TESTS, both)})"] * rng.randrange(2)
    hinted = other.hint(rng.choice(["broadcast", "merge", "shuffle_hash"])) if rng.random() < 0.4 else other
    joined = df.join(hinted, F.expr(" AND ".join(on)), kind)
    return joined.select(rng.sample(joined.columns, 3)).toDF(*COLUMNS)


def step(rng, df, depth):
    key, value, rest = rng.sample(COLUMNS, 3)
    return rng.choice(
        [
            *[lambda: df.filter(fill(rng, TESTS))] * 4,
            *[lambda: join(rng, df, depth)] * 4,
            lambda: df.selectExpr(*(f"{fill(rng, VALUES)} AS {name}" for name in COLUMNS)),
            lambda: df.select(key, key, value).toDF(*COLUMNS),
            lambda: df.groupBy(key).agg(F.sum(value), F.count(rest)).toDF(*COLUMNS),
            lambda: df.rollup(key, value).agg(F.count_distinct(rest)).toDF(*COLUMNS),
            lambda: df.agg(F.max(key), F.count("*"), F.min(value)).toDF(*COLUMNS),
            lambda: df.withColumn(rest, F.sum(rest).over(Window.partitionBy(key).orderBy(value))),
            lambda: df.withColumn(rest, F.explode_outer(F.array_compact(F.array(key, value)))),
            lambda: df.orderBy(F.desc(key), value, rest).offset(rng.randrange(2)).limit(rng.choice([1, 4, 6])),
            lambda: getattr(df, rng.choice(["union", "union", "exceptAll", "intersect"]))(query(rng, depth - 2)),
            lambda: rng.choice([df.distinct(), df.repartition(3, key), df.coalesce(1), df.orderBy(key)]),
        ]
    )()


def query(rng, depth):
    return source(rng) if depth <= 0 else step(rng, query(rng, depth - 1), depth)


for seed in range(50):
    rows = sorted(repr(tuple(row)) for row in query(random.Random(seed), 3 + seed % 3).collect())
    print(seed, len(rows), zlib.crc32(repr(rows).encode()))
