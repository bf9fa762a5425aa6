"""Rules about Python loops that do Spark's work."""

import ast
import os
import re
from collections import Counter
from collections.abc import Iterator

from kindling.advice.finding import MANY_ROWS, Finding, Review
from kindling.history import Action, ancestry, kind_of, site_of
from kindling.runs import Run, without_ids
from kindling.sources import Site, Source

COLLECTING = {"collect", "toLocalIterator", "take", "head", "tail", "toPandas", "toArrow"}
# These give rows to a loop as they get them.
PASSING = {"enumerate", "zip", "sorted", "reversed", "list", "tuple", "iter", "tqdm"}
ROW_VIEWS = {"iterrows", "itertuples", "to_dict", "to_pylist", "tolist", "to_list", "values"}
FEWEST_ACTIONS = 3
LONGEST_CHAIN = 10


def collect_loop(review: Review) -> Iterator[Finding]:
    history = review.history
    for action in history.actions:
        rows = sum(run.rows for run in action.runs)
        call = action.site[0].call() if rows >= MANY_ROWS else None
        if not call or not isinstance(call.func, ast.Attribute) or call.func.attr not in COLLECTING:
            continue
        is_table = call.func.attr in ("toPandas", "toArrow")
        later = history.source if action.cell != history.cell else None
        if loop := _loop_over(action.site, is_table, later):
            yield Finding(
                "collect-loop",
                action.site[0],
                f"{rows:,} rows are brought to the driver, and then Python loops over them.",
                [f"{call.func.attr}() returned {rows:,} rows. The loop on line {loop} runs on one core."],
                "Do the loop's work with filter, withColumn or groupBy, and collect only the small result.",
                'df.filter(F.col("status") == "active").groupBy("team").count().collect()',
            )


def _loop_over(site: Site, is_table: bool, later: Source | None) -> int | None:
    """The line of a loop over what the call returned, in its own cell or else in `later`."""
    source, call = site[0].source, site[0].call()
    pending: list[tuple[Source, ast.AST, bool]] = [(source, call, is_table)] if call else []
    seen = set()
    while pending:
        source, node, is_table = pending.pop()
        parent = source.parents.get(node)
        if node in seen:
            continue
        seen.add(node)
        match parent:
            case ast.For(iter=iterated) | ast.comprehension(iter=iterated) if iterated is node and not is_table:
                if later is None or source is later:
                    return iterated.lineno
            case ast.Call(ast.Name("map" | "filter")) if not is_table and (later is None or source is later):
                return parent.lineno
            case ast.Call(ast.Name("len")) if _is_range_of_loop(source, parent) and (later is None or source is later):
                return parent.lineno
            case ast.Call(ast.Name(name)) if name in PASSING:
                pending.append((source, parent, is_table))
            case ast.Call(callee) if callee is node:
                pending.append((source, parent, is_table))
            case ast.Call(ast.Name(name), given) if node in given:
                pending += [(source, read, is_table) for read in _parameter_reads(source, name, given.index(node))]  # type: ignore[arg-type]
            case ast.Attribute(_, name) if name in ROW_VIEWS:
                pending.append((source, parent, False))
            case ast.Subscript(value, ast.Constant(str())) if value is node and is_table:
                pending.append((source, parent, False))
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)) | ast.NamedExpr(ast.Name(name)):
                scope = next(up for up in source.ancestors(parent) if isinstance(up, ast.FunctionDef | ast.Module))
                pending += [(source, read, is_table) for read in _reads(scope, name, _end(parent))]
                if later and isinstance(scope, ast.Module) and source is not later:
                    pending += [(later, read, is_table) for read in _reads(later.tree, name, (0, 0))]
            case ast.Return() if len(site) > 1:
                if line := _loop_over(site[1:], is_table, later):
                    return line
    return None


def _is_range_of_loop(source: Source, length: ast.Call) -> bool:
    counted = source.parents[length]
    is_range = isinstance(counted, ast.Call) and isinstance(counted.func, ast.Name) and counted.func.id == "range"
    return is_range and isinstance(source.parents[counted], ast.For | ast.comprehension)


def _parameter_reads(source: Source, function: str, position: int) -> Iterator[ast.Name]:
    for node in source.tree.body:
        if isinstance(node, ast.FunctionDef) and node.name == function and position < len(node.args.args):
            yield from _reads(node, node.args.args[position].arg, (0, 0))


def _reads(scope: ast.AST, name: str, after: tuple[int, int]) -> list[ast.Name]:
    """The reads of a variable from a place until it is next assigned."""
    names = [node for node in ast.walk(scope) if isinstance(node, ast.Name) and node.id == name and _end(node) > after]
    assignments = (node for node in ast.walk(scope) if isinstance(node, ast.Assign))
    until = min((_end(node) for node in assignments if any(target in names for target in node.targets)), default=None)
    return [node for node in names if isinstance(node.ctx, ast.Load) and (until is None or _end(node) <= until)]


def _end(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "end_lineno", 0), getattr(node, "end_col_offset", 0)


def action_in_loop(review: Review) -> Iterator[Finding]:
    by_site: dict[Site, list[tuple[Action, Run]]] = {}
    for action, run in review.history.new_runs():
        by_site.setdefault(action.site, []).append((action, run))
    for site, found in by_site.items():
        runs = [run for _, run in found]
        keys = {_differing_key(runs[0], run) for run in runs[1:]}
        if len(runs) >= FEWEST_ACTIONS and len(keys) == 1 and (key := keys.pop()):
            rows = max(operator.rows for operator in runs[0].physical)
            yield Finding(
                "action-in-loop",
                site[0],
                f"This action ran {review.history.repeats[site]} times, once for each value of {key}.",
                [
                    f"Each was a job of its own over the same input. The first read {rows:,} rows in {runs[0].duration:.0f} ms."
                ],
                "Group by that column instead: one job then gives every value's answer.",
                f'df.groupBy("{key}").agg(…)',
            )


def _differing_key(first: Run, second: Run) -> str | None:
    """The column whose tested value is all that two queries differ in, if they aggregate or collect."""
    if [operator.name for operator in first.logical] != [operator.name for operator in second.logical]:
        return None
    keys = set()
    for one, other in zip(first.logical, second.logical, strict=True):
        texts = [without_ids(operator.summary) for operator in (one, other)]
        if not one.inputs and one.fingerprint != other.fingerprint:
            return None
        if one.name == "Filter" and texts[0] != texts[1]:
            shared = os.path.commonprefix(texts)
            tests = re.findall(r"(\w+)(?: as \w+)?\)* (=|<=>|[<>]=?|IN|LIKE) ", shared)
            later = {above.name for above in one.ancestors()}
            is_summed_up = "Aggregate" in later or first.action == "collect" and "GlobalLimit" not in later
            if not tests or tests[-1][1] not in ("=", "<=>") or shared.count("NOT (") or not is_summed_up:
                return None
            keys.add(tests[-1][0])
    return min(keys, default=None)


def with_column_loop(review: Review) -> Iterator[Finding]:
    for plan in review.history.new_plans("WithColumns"):
        links = Counter(site_of(link) for link in ancestry(plan) if kind_of(link) == "WithColumns")
        # The other calls of the loop's body are repeated about as often.
        repeats = links[site_of(plan)]
        length = sum(
            count for site, count in links.items() if count >= repeats - 1 and _shares_loop(site, site_of(plan))
        )
        if repeats >= 3 and max(length, repeats) >= LONGEST_CHAIN:
            yield Finding(
                "with-column-loop",
                site_of(plan)[0],
                f"A loop calls withColumn {repeats} times, and each call makes the plan one level deeper.",
                [f"The plan has {links.total()} such projections, all of which are analysed again for every action."],
                "Build all the columns first, and add them in one call of withColumns or select.",
                "df.withColumns({name: F.col(name) * 2 for name in names})",
            )


def _shares_loop(first: Site, second: Site) -> bool:
    def loops(site: Site) -> set[ast.AST]:
        around = (node for place in site if (call := place.call()) for node in place.source.ancestors(call))
        return {node for node in around if isinstance(node, ast.For | ast.While)}

    return bool(loops(first) & loops(second))
