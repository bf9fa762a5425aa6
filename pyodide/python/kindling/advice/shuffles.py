"""Rules about shuffles."""

import re
from collections.abc import Iterator

from kindling.advice.finding import MANY_ROWS, Finding, Review
from kindling.history import Action, expressions_of, kind_of, site_of
from kindling.runs import Operator, size_text, without_ids
from kindling.sources import Place

# Spark's default for spark.sql.autoBroadcastJoinThreshold.
SMALL_BYTES = 10 * 2**20
LARGER_BY = 10
SKEWED_BY = 4.5
# The sides that a join of each type may broadcast.
BROADCASTABLE = {"Inner": (1, 0), "LeftOuter": (1,), "LeftSemi": (1,), "LeftAnti": (1,), "RightOuter": (0,)}
SHUFFLE_JOINS = ("SortMergeJoin", "ShuffledHashJoin")


def missed_broadcast(review: Review) -> Iterator[Finding]:
    for action, run in review.history.new_runs():
        for join in (operator for operator in run.physical if operator.name in SHUFFLE_JOINS and operator.ran):
            sides = [source.inputs[0] if source.name == "Sort" else source for source in join.inputs]
            for side in BROADCASTABLE.get(join.details["Join type"], ()):
                small, large = sides[side], sides[1 - side]
                is_small = small.ran and small.bytes <= SMALL_BYTES and small.rows * LARGER_BY <= large.rows
                if is_small and large.is_shuffle and large.rows >= MANY_ROWS:
                    yield Finding(
                        "missed-broadcast",
                        _place(action, ("Join",), join.details["Left keys"] + join.details["Right keys"]),
                        f"This join shuffles {large.rows:,} rows to meet only {small.rows:,}.",
                        [
                            f"{join.name} shuffled {size_text(large.bytes)} of its large side.",
                            f"Its {('left', 'right')[side]} side is {size_text(small.bytes)}.",
                        ],
                        "Broadcast the small side. Every task then has a copy, and the large side stays where it is.",
                        'large.join(F.broadcast(small), "key")',
                    )


def repartition_to_shrink(review: Review) -> Iterator[Finding]:
    for action, run in review.history.new_runs():
        for shuffle in (operator for operator in run.physical if operator.is_shuffle and operator.ran):
            before, after = shuffle.inputs[0].partition_rows, len(shuffle.partition_rows)
            calls = [plan for plan in action.plans("Repartition") if plan._shuffle and plan._num_partitions == after]
            is_plain = re.match(r"(RoundRobinPartitioning\(\d+\)|SinglePartition), REPARTITION_BY_NUM", shuffle.summary)
            if calls and is_plain and after < len(before) and _merges_evenly(before, after):
                yield Finding(
                    "repartition-to-shrink",
                    site_of(calls[0])[0],
                    f"repartition({after}) shuffles every row, only to go from {len(before)} partitions to {after}.",
                    [f"The shuffle moved {shuffle.rows:,} rows ({size_text(shuffle.bytes)})."],
                    f"coalesce merges neighbouring partitions without a shuffle. The work before it then has {after} tasks.",
                    f"df.coalesce({after})",
                )


def _merges_evenly(rows: list[int], count: int) -> bool:
    """If not, the shuffle also balances the partitions, which `coalesce` cannot."""
    merged = [sum(rows[part * len(rows) // count : (part + 1) * len(rows) // count]) for part in range(count)]
    return max(merged) <= 3 * min(merged)


def skewed_group(review: Review) -> Iterator[Finding]:
    for action, run in review.history.new_runs():
        for operator in run.physical:
            if "groups" in operator.counts:
                largest, others = operator.counts["largest group"], operator.counts["groups"] - 1
                rest, unit = operator.rows_in - largest, "group"
            elif (
                operator.is_shuffle and operator.summary.startswith("hashpartitioning") and not _feeds_groups(operator)
            ):
                filled = [rows for rows in operator.partition_rows if rows]
                largest, others = max(filled, default=0), len(filled) - 1
                rest, unit = operator.rows - largest, "partition"
            else:
                continue
            # Among thousands of groups, one may be far larger than the mean and still be no burden.
            if others > 0 and largest >= max(MANY_ROWS, SKEWED_BY * rest / others, rest / 9):
                kinds = (
                    "GroupMap",
                    "CoGroupMap",
                    "Join",
                    "RepartitionByExpression",
                    "Aggregate",
                    "WithColumns",
                    "Project",
                )
                yield Finding(
                    "skewed-group",
                    _place(action, kinds, operator.summary.partition("]" if unit == "group" else "),")[0]),
                    f"One {unit} has {largest / (largest + rest):.0%} of the rows, so one task does most of the work.",
                    [
                        f"In {operator.name}, the largest {unit} has {largest:,} rows; the other {others:,} average {rest // others:,}."
                    ],
                    "Filter out the heavy key if it is a placeholder such as NULL. Otherwise split it with a random salt.",
                    'df.withColumn("salt", (F.rand() * 8).cast("int")).groupBy("key", "salt")',
                )


def _feeds_groups(shuffle: Operator) -> bool:
    """Whether the operator that reads it counts groups, which say more than partitions do."""
    reader = next((above for above in shuffle.ancestors() if above.name != "Sort"), None)
    return reader is not None and "groups" in reader.counts


def _place(action: Action, kinds: tuple[str, ...], keys: str) -> Place:
    """The user's call that names these keys; or else the last of these kinds; or else the action."""
    names = set(re.findall(r"\w+", without_ids(keys)))
    plans = sorted(filter(_moves_rows, action.plans(*kinds)), key=lambda plan: not names & _key_names(plan))
    queries = action.plans("CachedRelation")
    return next((site_of(plan) for plan in (*plans, *queries)), action.site)[0]


def _moves_rows(plan: object) -> bool:
    if kind_of(plan) in ("WithColumns", "Project"):
        return any(kind_of(part) == "WindowExpression" for part in expressions_of(plan))
    return True


def _key_names(plan: object) -> set[str]:
    on = getattr(plan, "on", None)
    named = {name for name in (on if isinstance(on, list) else [on]) if isinstance(name, str)}
    columns = (part for part in expressions_of(plan) if kind_of(part) == "ColumnReference")
    return named | {column._unparsed_identifier.rpartition(".")[2] for column in columns}
