"""Rules about work that is done twice, and caches that save none."""

from collections.abc import Iterator

from kindling.advice.finding import MANY_ROWS, Finding, Review
from kindling.history import Action, ancestry, frame_of, site_of
from kindling.runs import Operator, Run, size_text
from kindling.sources import Site

# Repeating Python is costly sooner than repeating the engine's own work.
PYTHON_ACTIONS, ENGINE_ACTIONS = 2, 3
ENGINE_ROWS = 50_000
SLOW_PYTHON = 200.0
# The physical operators that do the work of each costly logical one.
ENGINE_WORK = {"Join": "Join", "Aggregate": "HashAggregate", "Window": "Window", "Sort": "Sort"}


def recomputed(review: Review) -> Iterator[Finding]:
    history = review.history
    by_work: dict[str, dict[Action, tuple[Operator, Operator]]] = {}
    for action in history.actions:
        for run in action.runs:
            for step in run.logical:
                if worker := _costly_worker(step, run):
                    by_work.setdefault(step.fingerprint, {})[action] = (step, worker)
    reported: set[str] = set()
    for fingerprint, repeats in by_work.items():
        actions, (step, worker) = list(repeats), next(iter(repeats.values()))
        is_repeated = len(actions) >= (PYTHON_ACTIONS if worker.python else ENGINE_ACTIONS)
        if not is_repeated or fingerprint in reported or actions[-1].cell != history.cell:
            continue
        reported.update(below.fingerprint for below in step.walk())
        work = ", ".join(worker.python["functions"]) if worker.python else worker.name
        lines = ", ".join(dict.fromkeys(str(action.site[0].line) for action in actions))
        yield Finding(
            "recomputed",
            _shared_site(actions)[0],
            f"{len(actions)} actions each computed this again, as it is not cached.",
            [
                f"The actions on lines {lines} each ran {work} on {worker.rows_in:,} rows.",
                f"With its inputs, that took {sum(below.time for below in worker.walk()):.0f} ms the first time.",
            ],
            "Cache the DataFrame that the actions share, and unpersist it after the last.",
            "shared = df.cache()\n…\nshared.unpersist()",
        )


def _costly_worker(step: Operator, run: Run) -> Operator | None:
    """The operator that did much work for this step of the query, other than to fill a cache."""
    for operator in run.physical:
        if operator.python:
            does_it = any(f"{name}(" in step.summary for name in operator.python["functions"])
            is_costly = operator.python["rows"] >= MANY_ROWS or operator.python["user"] >= SLOW_PYTHON
        else:
            does_it = operator.name.endswith(ENGINE_WORK.get(step.name, "?")) and _is_shared_part(step)
            is_costly = operator.rows_in >= ENGINE_ROWS
        if does_it and is_costly and not any(above.name == "InMemoryTableScan" for above in operator.ancestors()):
            return operator if operator.python or not _reads_cache(operator) else None
    return None


def _is_shared_part(step: Operator) -> bool:
    """A total such as `count()` is an action's own work; a grouping could be kept."""
    return step.name != "Aggregate" or "], [" in step.summary


def _reads_cache(operator: Operator) -> bool:
    """The plan does not tell which steps a cache stands for, so work above one is given the benefit of the doubt."""
    return any(below.name == "InMemoryTableScan" for below in operator.walk())


def _shared_site(actions: list[Action]) -> Site:
    """Where the last DataFrame that all the actions build on was made."""
    others = [{id(plan) for plan in action.plans()} for action in actions[1:]]
    shared = (plan for plan in actions[0].plans() if all(id(plan) in plans for plans in others))
    return next((site_of(plan) for plan in shared if plan._child or hasattr(plan, "left")), actions[-1].site)


def unused_cache(review: Review) -> Iterator[Finding]:
    history = review.history
    reads: dict[str, list[tuple[Action, Operator]]] = {}
    for action in history.actions:
        for scan in (operator for run in action.runs for operator in run.physical):
            if scan.name == "InMemoryTableScan" and scan.ran and scan.inputs:
                reads.setdefault(scan.inputs[0].fingerprint, []).append((action, scan))
    for found in reads.values():
        action, scan = found[0]
        if len(found) > 1 or not scan.inputs[0].ran:
            continue
        built = [plan for plan in ancestry(action.plan) if any(plan is kept for kept in history.persisted.values())]
        # The caches that an action reads lie in the order in which they were built on each other.
        depth = sum(above.name == "InMemoryTableScan" for above in scan.ancestors())
        fitting = [plan for plan in built[depth:] if len(built) - depth == 1 or _has_columns(plan, scan.inputs[0])]
        site = next((site for site, plan in history.persisted.items() if fitting and plan is fitting[0]), action.site)
        is_dropped = bool(fitting) and fitting[0]._plan_id in history.unpersisted
        # In a notebook, the next cell may be about to read it.
        is_over = (
            is_dropped
            or not history.is_notebook
            or len({later.cell for later in history.actions if later.cell > action.cell}) >= 2
        )
        if is_over and scan not in history.reported:
            history.reported.add(scan)
            yield Finding(
                "unused-cache",
                site[0],
                "This cache was filled, but no second action read it.",
                [
                    f"The action on line {action.site[0].line} stored {scan.inputs[0].rows:,} rows ({size_text(scan.inputs[0].bytes)})."
                ],
                "Remove the cache. It costs time and memory, and pays only when several actions read the same DataFrame.",
            )


def _has_columns(plan: object, source: Operator) -> bool:
    return bool(frame_of(plan).columns[: len(source.columns)] == source.columns)
