"""Finds or installs the browser that the tests drive. Run as a script, it prints Chromium's path."""

import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

from kindling_cli.browser import CHROMIUM_OFFLINE, find_browser


def launch_chromium(playwright):
    return playwright.chromium.launch(executable_path=find_browser("chromium"), args=[CHROMIUM_OFFLINE])


def install_chromium():
    with sync_playwright() as playwright:
        path = playwright.chromium.executable_path
    install = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
    if not Path(path).exists() and subprocess.run(install, stdout=sys.stderr).returncode:
        sys.exit("Chromium was not found and could not be downloaded: install it, or put its path in KINDLING_CHROMIUM")
    return path


if __name__ == "__main__":
    print(find_browser("chromium") or install_chromium())
