"""What the snapshot has already done; its value is the list of source files that it no longer needs, as JSON.

Nothing here may keep a JavaScript object, an open file or anything that must differ between visitors.
"""

import datetime
import decimal
import gc
import importlib
import io
import json
import linecache
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec

import __main__

# The client exits when it takes the main module for a doctest runner.
__main__.__file__ = "<main>"

MODULES = """
    pyarrow kindling_protobuf
    pyspark.sql.connect.session pyspark.sql.connect.dataframe pyspark.sql.connect.functions
    pyspark.sql.connect.window pyspark.sql.connect.udf pyspark.sql.connect.udtf pyspark.sql.connect.group
    pyspark.sql.functions pyspark.sql.window pyspark.worker pyspark.sql.worker.analyze_udtf pyspark.testing.utils
    pyarrow.compute pyarrow.pandas_compat pandas.core.arrays.arrow.extension_types pandas.io.formats.string
    ast base64 cProfile csv dataclasses difflib fnmatch glob gzip pstats random statistics tempfile textwrap
    tracemalloc unittest.mock urllib.request uuid zoneinfo encodings.utf_8_sig encodings.utf_16_le importlib.metadata
"""
# Imported but never used: PySpark would compress plans with one, and pyarrow fill /usr/share/zoneinfo with the other.
ABSENT = ("zstandard", "unix_timezones")
sys.modules.update({name: module_from_spec(ModuleSpec(name, None)) for name in ABSENT})
for name in MODULES.split():
    importlib.import_module(name)
for name in ABSENT:
    del sys.modules[name]


def use_lazy_parts() -> None:
    """pandas and pyarrow import much of themselves only when first used."""
    import pandas as pd
    import pyarrow as pa

    moment = datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)
    table = pa.Table.from_pylist([{"n": 1, "x": 1.5, "s": "a", "t": moment, "d": decimal.Decimal(1)}])
    table.to_pylist()
    frame = table.to_pandas()
    repr(frame.groupby("s")["x"].mean().reset_index().merge(frame))
    frame["s"].str.upper()
    pa.Table.from_pandas(frame)
    pd.read_csv(io.StringIO(frame.to_csv()))


use_lazy_parts()
linecache.clearcache()
gc.collect()
# The collector then never walks these objects again.
gc.freeze()

files = (vars(module).get("__file__") or "" for module in list(sys.modules.values()) if hasattr(module, "__dict__"))
json.dumps(sorted(file for file in files if file.endswith(".py")))
