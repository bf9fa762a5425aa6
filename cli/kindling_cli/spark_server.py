"""Starts Apache Spark's Connect server on this machine."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile

from kindling_cli.errors import Failure
from kindling_cli.server import LOOPBACK

# As in `kindling run`.
SETTINGS = {"spark.sql.session.timeZone": "UTC", "spark.sql.shuffle.partitions": "4"}
START_SECONDS = 300


@contextmanager
def local_spark(folder: Path, python: str = sys.executable, settings: Mapping[str, str] = {}) -> Iterator[str]:
    """Yields the server's `sc://` address. It works in `folder`, and takes PySpark from `python`."""
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise Failure("Apache Spark needs Java 17 or later")
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        **SETTINGS,
        "spark.connect.grpc.binding.address": LOOPBACK,
        "spark.connect.grpc.binding.port": str(port),
        "spark.ui.enabled": "false",
        **settings,
    }
    command = [
        *(_spark_submit(python), "--master", "local[2]", "--driver-memory", "2g"),
        *(word for name, value in settings.items() for word in ("--conf", f"{name}={value}")),
        *("--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"),
    ]
    environment = {**os.environ, "TZ": "UTC", "SPARK_LOCAL_IP": LOOPBACK, "PYSPARK_PYTHON": python}
    environment["SPARK_HOME"] = str(Path(command[0]).parents[1])
    environment.pop("SPARK_REMOTE", None)
    with TemporaryFile() as log:
        server = subprocess.Popen(
            command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
        try:
            if not _comes_up(server, port):
                log.seek(0)
                raise Failure(f"Apache Spark did not start:\n{log.read().decode(errors='replace')[-2000:]}")
            yield f"sc://{LOOPBACK}:{port}"
        finally:
            server.terminate()
            server.wait()


def _spark_submit(python: str) -> str:
    locate = "import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0])"
    home = subprocess.run([python, "-c", locate], capture_output=True, text=True).stdout.strip()
    if not (home and Path(home, "jars").is_dir()):
        raise Failure("Apache Spark is not installed: pip install 'pyspark[connect]==4.3.0'")
    return str(Path(home, "bin", "spark-submit.cmd" if os.name == "nt" else "spark-submit"))


def _comes_up(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as client:
            if client.connect_ex((LOOPBACK, port)) == 0:
                return True
        time.sleep(0.2)
    return False
