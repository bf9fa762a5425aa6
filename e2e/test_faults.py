"""Stop, crashes, failed downloads and long use."""

import pytest

from harness.headless import Headless


@pytest.fixture(scope="module")
def shared(browser, site_url):
    with browser.new_context(timezone_id="Asia/Seoul") as context:
        context.set_default_timeout(180_000)
        yield Headless(context.new_page(), site_url)


@pytest.fixture
def runtime(shared):
    shared.run("from pyspark.sql import functions as F\nkept = 7")
    return shared


def stop_once_started(runtime, source):
    runtime.begin(f"print('started')\n{source}")
    runtime.wait_for_print("started")
    if "spark" in source:
        runtime.page.wait_for_function("events.some((event) => event.Progress?.progress.tasks_running)", polling=50)
    runtime.page.evaluate("runtime.stop()")
    return runtime.end()


def test_local_time_is_utc_whatever_the_browsers(runtime):
    source = "print(spark.sql(\"SELECT timestamp'2020-01-02 03:04'\").first()[0])"
    assert runtime.run(source) == "2020-01-02 03:04:00\n"


@pytest.mark.parametrize(
    "source",
    [
        "while True: pass",
        "import time; time.sleep(1e6)",
        "spark.range(10**14).selectExpr('max(hash(id))').show()",
        "spark.range(1).select(F.udf(lambda n: [0 for _ in iter(int, 1) if False])('id')).show()",
        # A loop in C, which no signal reaches: its executor is replaced.
        "spark.range(1).select(F.udf(lambda n: sum(iter(int, 1)))('id')).show()",
    ],
)
def test_stop_keeps_the_variables(runtime, source):
    error = stop_once_started(runtime, source)
    assert (error["name"], error["message"]) == ("KeyboardInterrupt", "Stopped.")
    assert runtime.run("print(spark.range(kept).select(F.udf(abs)('id')).count())") == "7\n"


def test_an_endless_print_is_cut_off_and_can_be_stopped(runtime):
    runtime.begin("import sys\nwhile True: print('x' * 50); print('y', file=sys.stderr)")
    runtime.wait_for_print("The rest is not shown")
    runtime.page.evaluate("runtime.stop()")
    assert runtime.end()["message"] == "Stopped."
    assert 1_000_000 <= len(runtime.printed()) < 1_001_000


def test_a_stopped_write_leaves_the_old_table(runtime):
    runtime.run("spark.range(5).write.mode('overwrite').parquet('table')")
    endless = "spark.range(10**14).where('hash(id) = 1 AND id < 0 OR hash(id, id) = 1')"
    stop_once_started(runtime, f"{endless}.write.mode('overwrite').parquet('table')")
    assert runtime.run("print(spark.read.parquet('table').count())") == "5\n"


@pytest.mark.parametrize("stage", ["before the shuffle", "after the shuffle"])
def test_a_job_outlives_its_executors(runtime, stage):
    source = f"""
        import os
        from pyspark import TaskContext
        def die_once(batches):
            for batch in batches:
                yield batch
                if TaskContext.get().attemptNumber() == 0 and TaskContext.get().partitionId() == 1:
                    os.abort()
        steps = [lambda frame: frame.mapInArrow(die_once, "id long"), lambda frame: frame.repartition(3, "id")]
        first, second = steps[::{1 if stage == "before the shuffle" else -1}]
        print(*second(first(spark.range(0, 100_000, 1, 3))).agg(F.count("*"), F.sum("id")).first())
    """
    assert runtime.run(source) == "100000 4999950000\n"
    tasks = runtime.page.evaluate("events.flatMap((event) => event.Run?.run.tasks ?? [])")
    assert [task["partition"] for task in tasks if task["attempt"] > 0] == [1]


def test_a_udf_that_always_crashes_fails_only_its_job(runtime):
    error = runtime.fail("import os\nspark.range(1).select(F.udf(lambda n: os.abort())('id')).show()")
    assert "lost its executor" in error["message"]
    assert "Python crashed" in error["message"]
    assert runtime.run("print(kept)") == "7\n"


def test_running_out_of_memory_names_the_remedy(runtime):
    assert "fewer rows" in runtime.fail("[bytes(2**31 - 100), bytes(2**31 - 100)]")["message"]
    assert runtime.run("print(kept)") == "7\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [("import os; os.abort()", "Python crashed"), ("sum(iter(int, 1))", "ignored Stop")],
)
def test_a_restart_keeps_the_files(runtime, source, cause):
    runtime.put("given/a.txt", "given")
    runtime.run("open('made.txt', 'w').write('made');")
    error = runtime.fail(source) if "abort" in source else stop_once_started(runtime, source)
    assert cause in error["message"]
    probe = "print('kept' in globals(), open('given/a.txt').read(), open('made.txt').read(), spark.range(2).count())"
    assert runtime.run(probe) == "False given made 2\n"


def test_the_page_mirrors_every_kind_of_change(runtime):
    runtime.page.evaluate("runtime.deleteFile('')")
    for name in "abcd":
        runtime.put(f"old/{name}", name * 3)
    source = """
        import os
        with open("old/a", "a") as file: file.write("+")
        os.truncate("old/b", 1)
        os.rename("old/c", "c")
        os.remove("old/d")
        open("data/airlines.csv").close()
    """
    runtime.run(source)
    assert runtime.files() == {"old/a": "aaa+", "old/b": "b", "c": "ccc"}


def test_500_cells_leave_no_growth(runtime):
    cell = """
        frame = spark.createDataFrame([(n, str(n)) for n in range(300)], "n long, text string")
        display(frame.groupBy(F.col("n") % 7).agg(F.max(F.udf(str.upper)("text"))))
    """
    measure = "import gc; gc.collect(); print(len(gc.get_objects()))"

    def objects_after(cells):
        for _ in range(cells):
            runtime.run(cell)
        return int(runtime.run(measure)), len(runtime.page.workers)

    (early, workers), (late, workers_later) = objects_after(250), objects_after(250)
    assert workers_later == workers
    assert late - early < 250


@pytest.mark.parametrize(
    ("answer", "cause"),
    [({"status": 503}, "the server answered 503"), ({"body": "cut off"}, "it arrived damaged")],
)
def test_a_bad_download_is_named_and_tried_again(page, site_url, answer, cause):
    page.route("**/runtime/glue.pack.*", lambda route: route.fulfill(**answer))
    runtime = Headless(page, site_url, executors=1)
    assert cause in runtime.fail("print(1)")["message"]
    page.unroute_all()
    assert runtime.run("print(1)") == "1\n"


def test_a_second_visit_downloads_only_what_is_damaged_in_the_cache(page, site_url):
    Headless(page, site_url, executors=1).run("1")
    page.evaluate("""async () => {
      const cache = await caches.open((await caches.keys())[0]);
      await cache.put((await cache.keys()).find(({ url }) => url.includes("glue.pack")), new Response("damaged"));
    }""")
    fetched = []
    page.on("request", lambda request: fetched.append(request.url.rpartition("/")[2]))
    assert Headless(page, site_url, executors=1).run("print(1)") == "1\n"
    assert [name.split(".")[0] for name in fetched if name.endswith(".bin")] == ["glue"]
