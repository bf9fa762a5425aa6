"""Keeps one runtime up for as long as tests ask for the same options, since starting one takes seconds."""

from contextlib import ExitStack

import pytest

from kindling_cli.browser import find_browser
from kindling_cli.runner import Options, open_runner


class SharedRunner(ExitStack):
    options = None

    def fresh(self, **choices):
        options = Options(**{"browser": "chromium", **choices})
        if not find_browser(options.browser):
            pytest.skip(f"{options.browser} is not installed")
        if options != self.options:
            self.close()
            self.runner = self.enter_context(open_runner(options))
        # Should the reset fail, the next test gets a new browser.
        self.options = None
        self.runner.reset()
        self.options = options
        return self.runner
