"""Puts the built site in the wheel, building it first unless KINDLING_SITE names one."""

import os
import shutil
import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class SiteHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        site = os.environ.get("KINDLING_SITE")
        if not site:
            if not shutil.which("cargo"):
                sys.exit("Building Kindling from its source needs Rust and Node. A built wheel needs neither.")
            # These are how pip isolates this hook. They would also hide the packages that the build installs.
            environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "PIP_BUILD_TRACKER")}
            subprocess.run(["cargo", "xtask", "dist"], cwd=self.root, env=environment, check=True)
            site = os.path.join(self.root, "dist")
        build_data["force_include"][site] = "kindling_cli/dist"
