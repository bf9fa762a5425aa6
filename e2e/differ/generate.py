"""Makes cases from `signatures.txt`. Each has its own generator, so editing one line leaves the others' cases alone."""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random

from differ.probe import Case
from differ.values import CHOICES, ELEMENTS, POOLS

ROWS = {"scalar": 2, "aggregate": 6, "window": 6, "query": 5}
ZONES = ["UTC", "UTC", "Asia/Seoul", "America/Los_Angeles"]
# Shares of the cases, the arguments and the values.
WITHOUT_ANSI = 0.25
ALL_CONSTANT = 0.25
WRONG_TYPE = 0.07
NULLS = 0.15


def signatures() -> Iterator[tuple[str, str, list[str]]]:
    """Each kind, name or template, and argument list."""
    kind = ""
    for line in Path(__file__).with_name("signatures.txt").read_text().splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            names, _, lists = line.partition(": " if ": " in line else ":")
            for template, name in re.findall(r'"([^"]*)"|(\S+)', names):
                for arguments in lists.split(" | "):
                    yield kind, template or name, arguments.split(", ") if arguments else []


def cases(seed: int, each: int) -> list[Case]:
    seen: dict[str, int] = {}
    made = {}
    for kind, name, arguments in signatures():
        for _ in range(each):
            label = f"{seed} {name} {arguments}"
            seen[label] = seen.get(label, 0) + 1
            case = make(Random(f"{label} {seen[label]}"), kind, name, arguments)
            made[repr(case)] = case
    return list(made.values())


def make(random: Random, kind: str, name: str, arguments: list[str]) -> Case:
    shared: dict[str, str] = {}
    texts: list[str] = []
    columns: list[list[str]] = []
    all_constant = kind == "scalar" and random.random() < ALL_CONSTANT
    for argument in arguments:
        if argument.endswith("?") and random.random() < 0.4:
            break
        word = argument.rstrip("!?")
        pool = pick_pool(random, word, shared)
        if pool is None:
            texts.append(word)
        elif "!" in argument:
            texts.append(random.choice(POOLS[pool]))
        else:
            is_wrong = kind != "query" and random.random() < WRONG_TYPE
            # Some arguments are sizes, which a large number would make too slow.
            wrong_pools = ["string", "boolean", "decimal", "ints", "date"] if pool == "small" else CHOICES["any"]
            values = POOLS[random.choice(wrong_pools) if is_wrong else pool]
            column = ["NULL" if random.random() < NULLS else random.choice(values) for _ in range(ROWS[kind])]
            if all_constant or (kind == "scalar" and random.random() < 0.2):
                texts.append(column[0])
            else:
                texts.append(f"c{len(columns)}_")
                # A column of nothing but nulls would have no type.
                columns.append(column if set(column) != {"NULL"} else [values[0], *column[1:]])
    return {
        "kind": kind,
        "name": name,
        "sql": name.format(*texts) if "{" in name else f"{name}({', '.join(texts)})",
        "columns": columns,
        "rows": ROWS[kind],
        "ansi": random.random() > WITHOUT_ANSI,
        "zone": random.choice(ZONES) if "TIMESTAMP" in f"{name.upper()}{texts}{columns}" else "UTC",
    }


def pick_pool(random: Random, word: str, shared: dict[str, str]) -> str | None:
    if word == "element":
        return ELEMENTS[shared["ARRAY"]]
    if word.isupper() and word.lower() in CHOICES:
        return shared.setdefault(word, random.choice(CHOICES[word.lower()]))
    if word in CHOICES:
        return random.choice(CHOICES[word])
    return word if word in POOLS else None
