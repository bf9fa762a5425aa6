"""Runs Kindling and its peers on the same cores, checks that their answers agree, and prints the ratios."""

import os
import sys
from argparse import ArgumentParser, Namespace
from functools import cache

from compare.engines import on_kindling, on_spark, provided, tpch_on_duckdb
from compare.page import memory, start_up
from compare.timings import Timings, print_ratios
from kindling_cli.errors import Failure, guarded


def udf() -> None:
    ours, theirs = on_kindling("udf_modes.py"), on_spark("udf_modes.py")
    for rows, target in {1_000_000: "2 in each", 10_000: "5, geometric mean"}.items():
        if names := [name for name in ours if f" {rows}," in name]:
            here, there = ({name: timings[name] for name in names} for timings in (ours, theirs))
            print_ratios(f"UDF modes, {rows:,} rows", "Warm Spark", here, there, target)


def small() -> None:
    script = "small_queries.py"
    print_ratios("Small queries", "Warm Spark", on_kindling(script), on_spark(script), "8, geometric mean")


@cache
def tpch_on_kindling(executors: int) -> Timings:
    return on_kindling("tpch.py", executors, provided("TPCH"))


def tpch() -> None:
    target = "1.5, geometric mean; none under 0.5"
    print_ratios("TPC-H, scale 0.2", "DuckDB-WASM", tpch_on_kindling(2), tpch_on_duckdb(), target)


def scaling() -> None:
    print_ratios("TPC-H on two executors", "One executor", tpch_on_kindling(2), tpch_on_kindling(1), "1.6")
    script = "cpu_udf.py"
    print_ratios("A CPU-bound UDF on two executors", "One executor", on_kindling(script), on_kindling(script, 1), "1.6")


def everyday() -> None:
    ours, theirs = ({**run("workloads.py"), **run("first_udf.py")} for run in (on_kindling, cold_spark))
    print_ratios("Everyday work", "Spark", ours, theirs, "1 in each")
    print("\n| Work | Time on ten times the rows |\n|---|---:|")
    for name, usual in ours.items():
        if larger := ours.get(f"{name}0"):
            print(f"| {name.rpartition(',')[0]} | {larger.ms / usual.ms:.1f}x |")


def cold_spark(script: str) -> Timings:
    """For scripts that warm up by themselves, or that time a start."""
    return on_spark(script, warm=False)


SECTIONS = {
    section.__name__.replace("_", "-"): section for section in (udf, small, tpch, scaling, start_up, memory, everyday)
}


def main(arguments: Namespace) -> int:
    if unknown := set(arguments.sections) - SECTIONS.keys():
        raise Failure(f"{unknown.pop()} is not one of {', '.join(SECTIONS)}")
    print(f"# Kindling and its peers, on {os.cpu_count()} cores", flush=True)
    failed = False
    for name in arguments.sections or SECTIONS:
        try:
            SECTIONS[name]()
        except Failure as failure:
            print(f"\nFAIL {name}: {failure}", flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    parser = ArgumentParser(prog="cargo xtask bench", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; default: all")
    sys.exit(guarded(main, parser.parse_args()))
