"""The MkDocs plugin: a fence marked `kindling` becomes a runnable example."""

import posixpath
import shlex
from html import escape
from pathlib import Path
from textwrap import indent

from markdown import Markdown
from markdown.extensions import Extension
from markdown.preprocessors import Preprocessor
from markdown_it import MarkdownIt
from mkdocs.config import base, config_options
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import BasePlugin
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page
from mkdocs.utils import get_relative_url

from kindling_cli.plugins.markup import FOLDER, opening_tag, output_block
from kindling_cli.site import copy_site


class Settings(base.Config):
    # The address of a Kindling site to use, in place of a copy.
    url = config_options.Optional(config_options.Type(str))


class KindlingPlugin(BasePlugin[Settings]):
    page: Page
    files: Files

    def on_config(self, config: MkDocsConfig) -> None:
        config.markdown_extensions.append(_Examples(self))  # type: ignore[arg-type]

    def on_page_markdown(self, markdown: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> None:
        self.page, self.files = page, files

    def on_page_content(self, html: str, /, *, page: Page, config: MkDocsConfig, files: Files) -> str:
        site = (self.config.url or get_relative_url(FOLDER, page.url)).rstrip("/")
        script = f'<script src="{escape(site)}/embed.js" defer></script>'
        return f"{html}\n{script}" if "<div data-kindling=" in html else html

    def on_post_build(self, *, config: MkDocsConfig) -> None:
        if not self.config.url:
            copy_site(Path(config.site_dir, FOLDER))

    def example_tag(self, language: str, words: list[str]) -> str:
        options = {name: value for name, _, value in (word.partition("=") for word in words)}
        if language not in ("python", "sql") or options.keys() - {"setup", "session", "files"}:
            usage = "python or sql, then kindling, then any of setup, session=NAME and files=A,B"
            raise PluginError(f"{self.page.file.src_uri}: an example's fence takes {usage}")
        if "setup" in options and language != "python":
            raise PluginError(f"{self.page.file.src_uri}: set-up code is written in Python")
        urls = [self._url(name) for name in options.get("files", "").split(",") if name]
        return opening_tag(language, options.get("session"), urls, setup="setup" in options)

    def _url(self, name: str) -> str:
        source = self.page.file.src_uri
        file = self.files.get_file_from_path(posixpath.normpath(posixpath.join(posixpath.dirname(source), name)))
        if file is None:
            raise PluginError(f"{source}: an example needs {name}, which is not among the site's files")
        return file.url_relative_to(self.page.file)


class _Examples(Extension, Preprocessor):
    """Wraps the fences and leaves them fences, so that the site's own highlighter still colours them."""

    def __init__(self, plugin: KindlingPlugin) -> None:
        super().__init__()
        self.plugin = plugin

    def extendMarkdown(self, md: Markdown) -> None:
        self.md = md
        # After white space is normalised (30), and before fences are rendered (25).
        md.preprocessors.register(self, "kindling", 28)

    def run(self, lines: list[str]) -> list[str]:
        # With indented code off, fences inside tabs and admonitions are found too.
        fences = [t for t in MarkdownIt().disable("code").parse("\n".join(lines)) if t.type == "fence"]
        for fence in reversed(fences):
            assert fence.map
            start, end = fence.map
            margin = lines[start].partition(fence.markup)[0]
            match fence.info.split():
                case ["kindling-output"]:
                    lines[start:end] = self._raw(output_block(fence.content), margin)
                case [language, "kindling", *_]:
                    tag = self.plugin.example_tag(language, shlex.split(fence.info)[2:])
                    code = [margin + fence.markup + language, *lines[start + 1 : end]]
                    lines[start:end] = [*self._raw(tag, margin), *code, *self._raw("</div>", margin)]
        return lines

    def _raw(self, html: str, margin: str) -> list[str]:
        return ["", indent(self.md.htmlStash.store(html), margin), ""]
