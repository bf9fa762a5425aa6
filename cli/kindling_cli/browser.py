"""Finds an installed browser and opens a page in it, headless. No driver is needed: the page calls back."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from kindling_cli.errors import Failure
from kindling_cli.server import LOOPBACK

PROGRAMS = {
    "chromium": [
        "chromium",
        "chromium-browser",
        "google-chrome",
        "google-chrome-stable",
        "microsoft-edge",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        r"C:\Program Files\Google\Chrome\Application\chrome.exe",
        r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
    ],
    "firefox": [
        "firefox",
        "firefox-esr",
        "/Applications/Firefox.app/Contents/MacOS/firefox",
        r"C:\Program Files\Mozilla Firefox\firefox.exe",
    ],
}

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-extensions",
    "--disable-sync",
    "--password-store=basic",
    "--use-mock-keychain",
]
CHROMIUM_OFFLINE = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}, EXCLUDE localhost"

FIREFOX_PREFERENCES = {
    "app.normandy.enabled": False,
    "browser.aboutwelcome.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.shell.checkDefaultBrowser": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.max_script_run_time": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "termsofuse.bypassNotification": True,
}


def find_browser(kind: str) -> str | None:
    """The browser's program, which KINDLING_CHROMIUM or KINDLING_FIREFOX can name."""
    chosen = os.environ.get(f"KINDLING_{kind.upper()}")
    return next(filter(None, map(shutil.which, [chosen] if chosen else PROGRAMS[kind])), None)


@dataclass
class Browser:
    process: subprocess.Popen[bytes]
    log: Path

    def check_running(self) -> None:
        if self.process.poll() is not None:
            last_lines = self.log.read_text(errors="replace").splitlines()[-5:]
            raise Failure("\n".join([f"the browser ended with status {self.process.returncode}", *last_lines]))


@contextmanager
def open_page(url: str, kind: str | None, *, online: bool) -> Iterator[Browser]:
    """Opens `url` with an empty profile. Unless it is `online`, the browser can look up no other host."""
    kind, program = _choose(kind)
    with TemporaryDirectory(prefix="kindling-", ignore_cleanup_errors=True) as scratch:
        profile, log = Path(scratch, "profile"), Path(scratch, "log")
        profile.mkdir()
        flags = _chromium_flags(profile, online) if kind == "chromium" else _firefox_flags(profile, online)
        with log.open("wb") as output:
            process = subprocess.Popen([program, *flags, url], stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        try:
            yield Browser(process, log)
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def _choose(wanted: str | None) -> tuple[str, str]:
    kinds = [wanted] if wanted else list(PROGRAMS)
    for kind in kinds:
        if program := find_browser(kind):
            return kind, program
    names, variable = " or ".join(kind.title() for kind in kinds), f"KINDLING_{kinds[0].upper()}"
    raise Failure(f"{names} was not found: install it, or put its path in {variable}")


def _chromium_flags(profile: Path, online: bool) -> list[str]:
    flags = [*CHROMIUM_FLAGS, f"--user-data-dir={profile}"]
    if not online:
        flags.append(CHROMIUM_OFFLINE)
    # Chromium does not start as root with its own sandbox on.
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    return flags


def _firefox_flags(profile: Path, online: bool) -> list[str]:
    preferences = {**FIREFOX_PREFERENCES, "network.dns.disabled": not online}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    return ["--headless", "--no-remote", "--profile", str(profile)]
