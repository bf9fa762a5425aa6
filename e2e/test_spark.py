"""The ways out to Apache Spark itself: the page on a remote server, exported files, and courses checked there."""

import json
import os
import re
import subprocess

import pytest
from playwright.sync_api import expect

from harness.command import kindling, kindling_serve
from harness.lists import E2E
from harness.playground import Playground, link_to, without_runtime
from kindling_cli.site import unpack_samples
from kindling_cli.spark_server import local_spark

pytestmark = pytest.mark.spark
TOKEN = "for-this-test-only"


@pytest.fixture(scope="module")
def spark_python():
    return os.environ["KINDLING_SPARK_PYTHON"]


@pytest.fixture(scope="module")
def spark_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    unpack_samples(folder)
    return folder


@pytest.fixture(scope="module")
def spark_address(spark_folder, spark_python):
    with local_spark(spark_folder, spark_python, {"spark.connect.authenticate.token": TOKEN}) as address:
        yield address


@pytest.fixture(scope="module")
def remote(browser, spark_address):
    """The page on the server, once its user has agreed to run a shared link there."""
    with kindling_serve("--remote", f"{spark_address}/;token={TOKEN}") as url, browser.new_context() as context:
        ui = Playground(context.new_page(), url + link_to("print('on', spark.conf.get('spark.master'))"))
        ui.button("Run all").click()
        expect(ui.dialog).to_contain_text(spark_address)
        expect(ui.page.locator(".output")).to_have_count(0)
        ui.button("Allow").click()
        assert "on local[2]" in ui.finish(ui.cells.first).inner_text()
        yield ui


def test_the_page_names_its_server_and_not_the_token(remote, spark_address):
    expect(remote.page.get_by_text(f"run on the Spark server {spark_address}")).to_be_visible()
    assert TOKEN not in remote.page.content()


def test_results_udfs_and_plans_come_from_the_server(remote):
    cell = remote.run("""
        from pyspark.sql import functions as F
        where = F.udf(lambda _: __import__("sys").platform, useArrow=False)
        display(spark.range(1).select(where("id").alias("platform")))
    """)
    expect(cell.get_by_role("cell", name=re.compile("^(linux|darwin|win32)$"))).to_be_visible()
    expect(remote.show("Plan")).to_contain_text("BatchEvalPython")


def test_an_error_keeps_its_condition(remote):
    cell = remote.finish(remote.start("spark.range(1).select('missing').show()"))
    expect(cell.locator(".error")).to_contain_text(re.compile("AnalysisException.*UNRESOLVED_COLUMN", re.DOTALL))


def test_stop_ends_the_job_on_the_server(remote, spark_folder):
    cell = remote.start(f"""
        from pyspark.sql import functions as F

        @F.udf
        def forever(_):
            import pathlib, time
            pathlib.Path("{spark_folder}/started").touch()
            time.sleep(3600)

        spark.range(0, 2, 1, 2).select(forever("id")).collect()
    """)
    for _ in range(1200):
        if (spark_folder / "started").exists():
            break
        remote.page.wait_for_timeout(100)
    assert (spark_folder / "started").exists()
    remote.button("Stop").click()
    remote.finish(cell)
    # The stopped job held both of the server's cores.
    expect(remote.run("print('counted', spark.range(7).count(), forever.__name__)")).to_contain_text(
        "counted 7 forever"
    )


def test_compare_times_the_server(remote):
    cell = remote.run("""
        import kindling
        from pyspark.sql import functions as F
        kindling.compare(spark.range(100), {"plain": F.col("id") + 1, "by row": F.udf(lambda x: x + 1, "long")("id")})
    """)
    expect(cell.get_by_role("figure")).to_contain_text("Same results")


def test_a_wrong_token_is_reported(page, spark_address):
    with kindling_serve("--remote", f"{spark_address}/;token=wrong") as url:
        ui = Playground(page, url + link_to("spark.range(1).show()"))
        ui.button("Run all").click()
        ui.button("Allow").click()
        assert "authentication token" in ui.finish(ui.cells.first).locator(".error").inner_text()


@pytest.mark.parametrize("form", [".py", ".ipynb"])
def test_the_exported_opening_example_runs_on_spark(context, site_url, spark_python, spark_folder, spark_address, form):
    ui = Playground(without_runtime(context).new_page(), site_url)
    _, content = ui.download(lambda: ui.choose("Notebooks", f"Export as {form}"))
    source = content.decode()
    if form == ".ipynb":
        cells = ["".join(cell["source"]) for cell in json.loads(source)["cells"] if cell["cell_type"] == "code"]
        source = "\n".join(cells)
    (spark_folder / "exported.py").write_text(source, encoding="utf-8")
    # PySpark sends a token without TLS only to this name.
    remote = spark_address.replace("127.0.0.1", "localhost")
    environment = {**os.environ, "SPARK_REMOTE": remote, "SPARK_CONNECT_AUTHENTICATE_TOKEN": TOKEN}
    ran = subprocess.run(
        [spark_python, "exported.py"], cwd=spark_folder, env=environment, capture_output=True, text=True, timeout=900
    )
    assert ran.returncode == 0, ran.stderr
    assert re.search(r"United Air Lines Inc\.\s*\|\s*57782", ran.stdout)


def test_check_reports_what_differs_on_spark(tmp_path, spark_python):
    (tmp_path / "course.toml").write_text('title = "Differs"')
    table = "```sql\nCREATE TABLE t USING parquet AS SELECT ';' AS a; SELECT * FROM t\n```\n"
    platform = "import sys\nprint(sys.platform)\n```\n"
    (tmp_path / "1-a.md").write_text(f"```python\n{platform}```python varies\n{platform}{table}")
    (tmp_path / "2-b.md").write_text(table)
    ran = kindling("check", "--spark", python=spark_python, cwd=tmp_path)
    lines = ran.stdout.splitlines()
    assert [line for line in lines if line.startswith("FAIL")] == ["FAIL 1-a.md:1: the output differs on Spark"], ran
    assert "+emscripten" in lines and lines[-1] == "7 passed, 1 failed"


@pytest.mark.parametrize("course", sorted(E2E.parent.glob("static/courses/*/")), ids=lambda course: course.name)
def test_the_bundled_course_prints_the_same_on_spark(course, spark_python):
    ran = kindling("check", "--spark", course, python=spark_python)
    assert ran.returncode == 0, ran.stdout + ran.stderr
