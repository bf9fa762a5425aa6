"""The built site."""

import base64
import gzip
import hashlib
import html
import json
import os
import re
import shutil
from pathlib import Path

from kindling_cli.errors import Failure

MANIFEST = "runtime/manifest.json"


def find_site() -> Path:
    """The site in the wheel, unless KINDLING_SITE names another."""
    site = Path(os.environ.get("KINDLING_SITE") or Path(__file__).with_name("dist"))
    if not (site / MANIFEST).is_file():
        raise Failure(f"there is no built site in {site}: install Kindling's wheel, or set KINDLING_SITE")
    return site.resolve()


def copy_site(destination: Path) -> None:
    """Files of an earlier copy stay, unless they are replaced or belong to its runtime."""
    site = find_site()
    for old in destination.glob("runtime/*.bin"):
        if not (site / "runtime" / old.name).exists():
            old.unlink()
    shutil.copytree(site, destination, dirs_exist_ok=True, copy_function=_copy_if_changed)


def _copy_if_changed(source: str, destination: str) -> None:
    # These are most of the site, and their names hold their hashes.
    unchanged = Path(source).match("runtime/*.bin") and os.path.exists(destination)
    if not unchanged or os.path.getsize(source) != os.path.getsize(destination):
        shutil.copyfile(source, destination)


def unpack_samples(destination: Path) -> None:
    """Writes the sample tables to `destination/data`."""
    site = find_site()
    (destination / "data").mkdir(exist_ok=True)
    for name, asset in json.loads((site / MANIFEST).read_bytes())["assets"].items():
        if name.startswith("data/"):
            (destination / name).write_bytes(gzip.decompress((site / "runtime" / asset["file"]).read_bytes()))


def with_meta(page: str, attributes: dict[str, str]) -> str:
    """Adds a <meta> element, which is how the page learns what it is served for."""
    meta = " ".join(f'{name}="{html.escape(value)}"' for name, value in attributes.items())
    return page.replace("<title>", f"<meta {meta}>\n<title>", 1)


def seal(site: Path) -> None:
    """Tells the service worker which files make up this version of the site, in the first line of its script."""
    hashes = {}
    for file in sorted(site.rglob("*")):
        name = file.relative_to(site).as_posix()
        if file.is_file() and not re.fullmatch(r"sw\.js|headless.*|runtime/.*\.bin|(.*/)?\..*", name):
            hashes[name] = "sha256-" + base64.b64encode(hashlib.sha256(file.read_bytes()).digest()).decode()
    files = json.dumps(hashes)
    worker = site / "sw.js"
    script = re.sub(r"\Aconst SITE_VERSION=.*\n", "", worker.read_text(encoding="utf-8"))
    version = hashlib.sha256((files + script).encode()).hexdigest()[:16]
    worker.write_text(f'const SITE_VERSION="{version}",SITE_FILES={files};\n{script}', encoding="utf-8")
