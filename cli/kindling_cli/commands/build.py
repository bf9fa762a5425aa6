"""Build a course into a static site, with each example's output stored."""

import html
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from kindling_cli.commands.arguments import add_runtime_arguments, runtime_options
from kindling_cli.commands.check import report
from kindling_cli.course.read import read_course
from kindling_cli.course.verify import verify_course
from kindling_cli.course.write import write_courses
from kindling_cli.errors import Failure
from kindling_cli.site import MANIFEST, copy_site, find_site, seal, with_meta

# Cloudflare Pages takes no larger file.
LARGEST_FILE = 25 << 20


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("course", type=Path, nargs="?", default=Path(), metavar="COURSE", help="default: this folder")
    parser.add_argument("-o", "--out", type=Path, default=Path("site"), metavar="FOLDER", help="default: site")
    parser.add_argument("--no-outputs", action="store_true", help="run nothing, so that no browser is needed")
    add_runtime_arguments(parser)


def main(arguments: Namespace) -> int:
    course, site = read_course(arguments.course), arguments.out
    if site.resolve() == find_site() or (site.exists() and any(site.iterdir()) and not (site / MANIFEST).exists()):
        raise Failure(f"{site} holds files that `kindling build` did not write: choose another folder with --out")
    if not (arguments.no_outputs or report(verify_course(course, runtime_options(arguments)))):
        raise Failure("the course has problems, so nothing was written")
    for name, file in course.files.items():
        if file.stat().st_size > LARGEST_FILE:
            print(f"note: {name} is over 25 MiB, which some static hosts refuse")

    copy_site(site)
    write_courses([course], site)
    page = with_meta((site / "index.html").read_text("utf-8"), {"name": "kindling-course", "content": course.id})
    page = re.sub("<title>.*?</title>", lambda _: f"<title>{html.escape(course.title)}</title>", page, count=1)
    (site / "index.html").write_text(page, "utf-8")
    seal(site)
    print(f"Built {course.title} in {site}. See it with: kindling serve {site}")
    return 0
