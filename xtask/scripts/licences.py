"""Gathers the licences of all that the site holds: licences.py WHEELS PACKAGES FILE."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_string
from importlib.resources.abc import Traversable
from pathlib import Path
from zipfile import Path as ZipPath

SHIPPED_CRATES = ["kindling-app", "kindling-headless", "kindling-worker"]
LICENCE_FILE = re.compile(r"licen[cs]es?|copying|copyright|notice|unlicense", re.IGNORECASE)


@dataclass
class Package:
    name: str
    licence: str
    texts: list[str]


def texts_in(folder: Traversable, *, every_file: bool = False) -> list[str]:
    texts = []
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if every_file or LICENCE_FILE.match(entry.name):
            texts += (
                texts_in(entry, every_file=True) if entry.is_dir() else [entry.read_bytes().decode(errors="replace")]
            )
    return texts


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--quiet"], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def crates() -> Iterator[Package]:
    target = "wasm32-unknown-unknown"
    roots = [f"--package={name}" for name in SHIPPED_CRATES]
    tree = cargo("tree", *roots, f"--target={target}", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    for crate in json.loads(cargo("metadata", "--format-version=1", f"--filter-platform={target}"))["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            texts = texts_in(Path(crate["manifest_path"]).parent)
            yield Package(f"{crate['name']} {crate['version']} (Rust)", crate["license"] or "", texts)


def npm_packages() -> Iterator[Package]:
    for folder, package in json.loads(Path("package-lock.json").read_bytes())["packages"].items():
        if folder and not package.get("dev") and Path(folder).is_dir():
            name = f"{folder.rpartition('node_modules/')[2]} {package['version']} (npm)"
            yield Package(name, package.get("license", ""), texts_in(Path(folder)))


def python_packages(roots: list[Traversable]) -> Iterator[Package]:
    for info in (entry for root in roots for entry in root.iterdir() if entry.name.endswith(".dist-info")):
        metadata = message_from_string(info.joinpath("METADATA").read_text("utf-8"))
        licence = metadata["License-Expression"] or metadata["License"] or ""
        summary, *full_text = licence.strip().split("\n", 1)
        name = f"{metadata['Name']} {metadata['Version']} (Python)"
        yield Package(name, "" if full_text else summary, texts_in(info) or ([licence] if full_text else []))


def main(wheels: Path, packages: Path, destination: Path) -> None:
    roots: list[Traversable] = [packages, *map(ZipPath, sorted(wheels.glob("*.whl")))]
    shipped = sorted([*crates(), *npm_packages(), *python_packages(roots)], key=lambda package: package.name.lower())
    users = defaultdict(list, {Path("LICENSE").read_text().strip(): ["Kindling"]})
    for package in shipped:
        for text in package.texts:
            users[text.strip()].append(package.name)
    sections = [
        Path(__file__).with_name("licences_preface.txt").read_text().strip(),
        "\n".join(f"{package.name}: {package.licence or 'see its text below'}" for package in shipped),
        *(f"For {', '.join(names)}:\n\n{text}" for text, names in users.items()),
    ]
    destination.write_text(f"\n\n{'=' * 80}\n\n".join(sections) + "\n", encoding="utf-8-sig")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
