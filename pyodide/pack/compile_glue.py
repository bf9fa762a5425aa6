"""Compiles our Python with Pyodide's own compiler; its value is the list of bytecode files, as JSON."""

import json
import site
from pathlib import Path
from py_compile import PycInvalidationMode, compile

sources = sorted(Path(site.getsitepackages()[0]).rglob("*.py"))
unchecked = PycInvalidationMode.UNCHECKED_HASH
json.dumps([compile(str(source), doraise=True, invalidation_mode=unchecked) for source in sources])
