"""A UDTF's terminate, skipping, analysis that asks for partitions and columns, and wrong rows."""

from dataclasses import dataclass

from pyspark.sql import functions as F
from pyspark.sql.types import StructType
from pyspark.sql.udtf import AnalyzeResult, OrderingColumn, PartitioningColumn, SelectedColumn, SkipRestOfInputTableException


class Last:
    def eval(self, n):
        for copy in range(n):
            yield n, copy

    def terminate(self):
        yield -1, None


class FirstTwo:
    def __init__(self):
        self.count = 0

    def eval(self, row):
        self.count += 1
        if self.count > 2:
            raise SkipRestOfInputTableException()
        yield row.id, len(row)


@dataclass
class Plan(AnalyzeResult):
    prefix: str = ""


class Planned:
    def __init__(self, plan):
        self.prefix, self.seen = plan.prefix, []

    @staticmethod
    def analyze(table, prefix):
        return Plan(
            StructType().add("text", "string"),
            partitionBy=[PartitioningColumn("id % 2")],
            orderBy=[OrderingColumn("id", ascending=False)],
            select=[SelectedColumn("id"), SelectedColumn("id * 10", "tens")],
            prefix=f"{prefix.value} {table.isTable} {table.dataType.simpleString()}",
        )

    def eval(self, table, prefix):
        self.seen.append(table.tens)

    def terminate(self):
        yield (f"{self.prefix} {self.seen}",)


def yielding(*rows):
    class Rows:
        def eval(self):
            yield from rows

    return Rows


for arrow in (False, True):
    spark.udtf.register("last_row", F.udtf(Last, returnType="n int, copy int", useArrow=arrow))
    spark.udtf.register("first_two", F.udtf(FirstTwo, returnType="id long, width int", useArrow=arrow))
    spark.udtf.register("planned", F.udtf(Planned, useArrow=arrow))
    print([tuple(row) for row in spark.sql("SELECT * FROM range(0, 3, 1, 1), LATERAL last_row(id)").collect()])
    print(spark.sql("SELECT * FROM first_two(TABLE(SELECT * FROM range(9)) PARTITION BY id % 2 ORDER BY id) ORDER BY 1").collect())
    print(spark.sql("SELECT * FROM planned(TABLE(SELECT * FROM range(5)), prefix => 'p') ORDER BY 1").collect())
    for rows in ([(1, "a"), None, [2, "b"], {"b": "c"}], [("x", 1)], [(1,)], [5], [(1.5, True)], []):
        try:
            print(arrow, rows, F.udtf(yielding(*rows), returnType="a int, b string", useArrow=arrow)().collect())
        except Exception as error:
            text = str(error)
            print(arrow, rows, type(error).__name__, text[text.index("[UDTF_") :].partition("]")[0])
