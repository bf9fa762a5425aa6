"""The Sphinx extension: the `kindling` directive makes a runnable example."""

import shutil
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar
from urllib.parse import quote

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from sphinx.util.osutil import relative_uri
from sphinx.util.typing import ExtensionMetadata, OptionSpec

from kindling_cli.plugins.markup import FOLDER, opening_tag
from kindling_cli.site import copy_site

DATA_FOLDER = "_kindling_files"


class Example(nodes.General, nodes.Element):
    """Stands for the opening tag, whose URLs depend on where the builder puts the page."""


class ExampleDirective(SphinxDirective):
    has_content = True
    optional_arguments = 1
    option_spec: ClassVar[OptionSpec] = {
        "session": directives.unchanged_required,
        "files": directives.unchanged_required,
        "setup": directives.flag,
    }

    def run(self) -> list[nodes.Node]:
        self.assert_has_content()
        language, setup = self.arguments[0] if self.arguments else "python", "setup" in self.options
        if language not in (["python"] if setup else ["python", "sql"]):
            raise self.error("an example is written in python or sql, and set-up code in python")
        files = []
        for name in filter(None, map(str.strip, self.options.get("files", "").split(","))):
            relative, absolute = self.env.relfn2path(name)
            if not (Path(absolute).is_file() and Path(absolute).is_relative_to(self.env.srcdir)):
                raise self.error(f"an example needs {name}, which is not a file in the source folder")
            self.env.note_dependency(relative)
            files.append(Path(relative).as_posix())
        code = "\n".join(self.content)
        example = Example(language=language, session=self.options.get("session"), files=files, setup=setup)
        example += nodes.literal_block(code, code, language=language)
        return [example]


class OutputDirective(SphinxDirective):
    has_content = True

    def run(self) -> list[nodes.Node]:
        text = "\n".join(self.content)
        return [nodes.literal_block(text, text, language="text", classes=["kindling-output"])]


def resolve_examples(app: Sphinx, doctree: nodes.document, page: str) -> None:
    for example in list(doctree.findall(Example)):
        if app.builder.format != "html":
            example.replace_self([] if example["setup"] else example.children)
            continue
        urls = []
        for name in example["files"]:
            target = PurePosixPath(DATA_FOLDER, name)
            (app.outdir / target).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(app.srcdir / name, app.outdir / target)
            urls.append(relative_uri(app.builder.get_target_uri(page), quote(str(target))))
        tag = opening_tag(example["language"], example["session"], urls, setup=example["setup"])
        opening, closing = (nodes.raw("", html, format="html") for html in (tag, "</div>"))
        example.replace_self([opening, *example.children, closing])


def add_script(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None) -> None:
    if "<div data-kindling=" in context.get("body", ""):
        site = app.config.kindling_url.rstrip("/") or FOLDER
        app.add_js_file(f"{site}/embed.js", loading_method="defer")


def add_site(app: Sphinx, error: Exception | None) -> None:
    if app.builder.format == "html" and not error and not app.config.kindling_url:
        copy_site(app.outdir / "_static" / FOLDER)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_config_value("kindling_url", "", "html")
    app.add_directive("kindling", ExampleDirective)
    app.add_directive("kindling-output", OutputDirective)
    app.connect("doctree-resolved", resolve_examples)
    app.connect("html-page-context", add_script)
    app.connect("build-finished", add_site)
    return {"parallel_read_safe": True, "env_version": 1}
