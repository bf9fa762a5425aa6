"""The playground at work. The tests share one page, so that Python starts once; each adds its own cells."""

import re

import pytest
from playwright.sync_api import expect

from conftest import PATIENCE_MS
from harness.playground import PROJECT, Playground

MODES = ["built-in", "pickled udf", "Arrow-optimised udf", "pandas_udf", "arrow_udf"]
RULES = """
    udf-has-builtin row-udf udf-in-filter silent-null collect-loop action-in-loop with-column-loop equals-none
    infer-schema missed-broadcast repartition-to-shrink recomputed unused-cache skewed-group misread-file
"""
PANELS = ["Plan", "Jobs", "UDF timings", "Advice"]


@pytest.fixture(scope="module")
def opened(browser, site_url):
    options = {"viewport": {"width": 1400, "height": 900}, "permissions": ["clipboard-read", "clipboard-write"]}
    with browser.new_context(reduced_motion="reduce", **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        ui = Playground(context.new_page(), site_url)
        ui.button("Run all").click()
        for cell in ui.page.locator(".code-cell").all():
            ui.finish(cell)
        yield ui


@pytest.fixture
def ui(opened):
    """Takes the test's cells away afterwards."""
    before = opened.cells.count()
    yield opened
    opened.page.keyboard.press("Escape")
    opened.button("Stop").click()
    for count in range(opened.cells.count(), before, -1):
        opened.button("Delete cell", opened.cells.nth(count - 1)).click()
        expect(opened.cells).to_have_count(count - 1)


def node(ui, name):
    return ui.panel.locator(".node", has=ui.page.get_by_text(name, exact=True))


def test_the_opening_example_shows_a_result_a_plan_and_five_modes(ui):
    expect(ui.page.locator(".error")).to_have_count(0)
    expect(ui.cells.nth(1).get_by_role("row").nth(1)).to_have_text(re.compile(r"United Air Lines Inc\.\s*57782\s*3\.6"))
    chart = ui.show("UDF timings").get_by_role("figure").last
    expect(chart.locator(".label")).to_have_text(MODES)
    expect(chart).to_contain_text("327,346 rows")
    expect(chart).to_contain_text("Same results")
    ui.button("Copy as Markdown", chart).click()
    expect(ui.button("Copied")).to_be_visible()
    assert "| pickled udf |" in ui.page.evaluate("navigator.clipboard.readText()")

    ui.show("Plan")
    ui.cells.last.get_by_title("Show its plan").last.click()
    expect(node(ui, "BatchEvalPython")).to_contain_text("327,346 rows")
    expect(node(ui, "Scan parquet")).to_contain_text(re.compile(r"pushed: .*IsNotNull\(air_time\).*pruned: 16 columns"))
    expect(node(ui, "BroadcastHashJoin")).to_be_visible()
    expect(ui.panel.locator(".stage").first).to_be_visible()


def test_every_panel_is_accessible_and_fits_a_phone(ui):
    for name in PANELS:
        ui.show(name)
        ui.expect_accessible()
    ui.page.set_viewport_size({"width": 360, "height": 740})
    for name in PANELS:
        ui.show(name)
        assert ui.page.evaluate("document.documentElement.scrollWidth") <= 360
    ui.expect_accessible()
    ui.page.set_viewport_size({"width": 1400, "height": 900})


def test_plans_switch_and_compare(ui):
    ui.run("flights.where(F.udf(lambda month: month == 12, 'boolean')('month')).count()")
    ui.show("Plan")
    node(ui, "ArrowEvalPython").click()
    expect(ui.panel.get_by_role("region", name="Operator")).to_contain_text("Batches")
    ui.button("Logical").click()
    expect(node(ui, "Aggregate")).to_be_visible()
    ui.button("Text").click()
    expect(ui.panel.locator("pre")).to_contain_text("+- Filter")
    ui.button("Physical").click()
    ui.button("Graph").click()

    ui.button("Pin").click()
    ui.run("flights.where(F.col('month') == 12).count()")
    pinned, chosen = (ui.panel.get_by_role("region", name=name) for name in ("Pinned run", "Chosen run"))
    expect(pinned.locator(".node.python")).to_contain_text("removed")
    expect(chosen.locator(".node.source")).to_contain_text(re.compile(r"changed.*EqualTo\(month,12\)"))
    ui.expect_accessible()
    ui.button("Unpin").click()
    expect(pinned).to_be_hidden()


def test_a_plan_of_300_operators_can_be_searched(ui):
    ui.run("""
        parts = [spark.range(0, 9, 1, 1).where(f"id != {n + 1000}").selectExpr("id + 1") for n in range(100)]
        __import__("functools").reduce(lambda a, b: a.union(b), parts).collect();
    """)
    ui.show("Plan")
    assert ui.panel.locator(".node").count() > 300
    ui.panel.get_by_label("Find an operator").fill("1077")
    expect(ui.panel.locator(".node.found")).to_be_in_viewport()
    ui.button("Fit the whole plan").click()
    expect(ui.panel.locator(".node", has_text="Union")).to_be_in_viewport()


def test_jobs_show_workers_skew_and_cache_hits(ui):
    jobs = ui.show("Jobs")
    jobs.get_by_label("Executors").select_option("1")
    expect(ui.button("1 executor")).to_be_visible()
    ui.run("""
        skewed = spark.range(0, 2_000_000, 1, 4).repartition(4, F.greatest(F.col("id"), F.lit(1_900_000))).cache()
        skewed.count()
    """)
    expect(jobs.locator(".timeline .label", has_text="Executor")).to_have_text(["Executor 1"])
    expect(jobs).to_contain_text("skewed")
    expect(jobs).to_contain_text("shuffle written")
    jobs.get_by_label("Executors").select_option("2")
    ui.run("skewed.agg(F.sum('id')).show()\nskewed.unpersist();")
    expect(jobs).to_contain_text("4 cache hits")


def test_a_udf_is_compared_and_rewritten_with_a_click_each(ui):
    cell = ui.run("""
        @F.udf("long", useArrow=False)
        def doubled(n):
            return n * 2

        spark.range(100_000).select(F.sum(doubled("id"))).show()
    """)
    timings = ui.show("UDF timings").get_by_role("region", name="doubled, pickled udf")
    expect(timings).to_contain_text(re.compile(r"Your function.*Calls\s*100,000"))
    ui.button("Compare modes", timings).click()
    chart = ui.panel.get_by_role("figure", name="doubled")
    expect(chart.locator(".label")).to_have_count(5)
    expect(chart).to_contain_text("Same results")

    expect(cell.locator(".cm-lintRange-warning").first).to_be_visible()
    finding = ui.show("Advice").get_by_role("region", name="udf-has-builtin").last
    expect(finding).to_contain_text("Same results on")
    ui.button("Apply", finding).click()
    expect(cell.get_by_role("textbox")).not_to_contain_text('doubled("id")')
    before = cell.locator(".footer span").inner_text()
    ui.page.keyboard.press("ControlOrMeta+Enter")
    expect(cell.locator(".footer")).not_to_contain_text(before)
    expect(ui.finish(cell).locator(".output")).to_contain_text("9999900000")
    expect(ui.show("Plan").locator(".node.python")).to_have_count(0)


def test_comparisons_show_differences_and_sweeps_draw_curves(ui):
    cell = ui.run("""
        kindling.compare(spark.range(5), {"abs": F.abs("id"), "negated": -F.col("id")})
        kindling.sweep(spark.range(900), {"plus": F.col("id") + 1}, rows=[100, 400, 900])
    """)
    expect(cell.get_by_role("group", name="Rows that differ")).to_contain_text("-1")
    expect(cell.get_by_role("img", name="Time by rows").locator("circle")).to_have_count(3)


def test_errors_are_short_and_mark_their_line(ui):
    cell = ui.finish(ui.start("x = 1\nflights.select('nope').show()"))
    expect(cell.get_by_role("alert")).to_contain_text(re.compile("AnalysisException.*UNRESOLVED_COLUMN.*line 2.*nope"))
    expect(cell.locator(".cm-lintRange-error")).to_contain_text(["flights"])
    expect(cell.locator(".trace")).to_be_hidden()
    cell.get_by_text("Full trace").click()
    expect(cell.locator(".trace")).to_be_visible()
    ui.expect_accessible()


@pytest.mark.parametrize(
    "runaway",
    [
        "while True: print('again')",
        "spark.range(10**12).select(F.sum(F.hash('id'))).show()",
        "spark.range(10**9).select(F.sum(F.udf(lambda n: n % 2, 'long')('id'))).show()",
    ],
)
def test_stop_ends_runaway_code_and_keeps_variables(ui, runaway):
    cell = ui.start(f"kept = 41\nprint('begun')\n{runaway}")
    if runaway.startswith("while"):
        expect(cell).to_contain_text("Earlier output is not kept")
    else:
        expect(cell.locator(".output")).to_have_text("begun")
        expect(cell.get_by_role("progressbar", name="Tasks done")).to_be_visible()
    waiting = ui.add("kept + 1")
    ui.button("Stop").click()
    expect(cell.get_by_role("alert")).to_contain_text("Stopped")
    ui.button("Run cell", waiting).click()
    expect(waiting.locator(".output")).to_have_text("42")


def test_names_columns_and_signatures_are_offered(ui):
    cell = ui.add("")
    ui.page.keyboard.type("flights.groupB")
    expect(cell.get_by_role("option", name="groupBy", exact=True)).to_be_visible()
    cell.get_by_role("option", name="groupBy", exact=True).click()
    ui.page.keyboard.type("(")
    expect(cell.get_by_role("tooltip")).to_contain_text(re.compile(r"groupBy\(\*cols.*Groups"))
    ui.page.keyboard.type('"tail')
    cell.get_by_role("option", name="tailnum").click()
    expect(cell.get_by_role("textbox")).to_have_text('flights.groupBy("tailnum")')


def test_korean_tables_line_up(ui):
    cell = ui.run(
        "spark.createDataFrame([('서울특별시', 1), ('Busan', 2), ('제주 do', 3)], '`도시` string, n int').show()"
    )
    ends = cell.locator(".console").evaluate(
        """(console) => {
            const ends = [], texts = document.createTreeWalker(console, NodeFilter.SHOW_TEXT);
            while (texts.nextNode())
                for (const { index } of texts.currentNode.data.matchAll(/[|+]\\n/g)) {
                    const range = new Range();
                    range.setStart(texts.currentNode, index);
                    range.setEnd(texts.currentNode, index + 1);
                    ends.push(range.getBoundingClientRect().right);
                }
            return ends;
        }"""
    )
    assert len(ends) >= 6
    assert max(ends) - min(ends) < 1


def test_sql_gives_a_grid_that_pages_and_sorts_and_a_listed_view(ui):
    cell = ui.run("CREATE OR REPLACE TEMP VIEW numbers AS SELECT id FROM range(5000);\nSELECT * FROM numbers", "SQL")
    first = cell.get_by_role("cell").first
    expect(first).to_have_text("0")
    ui.button("Next page", cell).click()
    expect(cell).to_contain_text("51–100 of the first 1,000 rows")
    cell.get_by_role("columnheader").click()
    expect(cell.get_by_role("columnheader")).to_have_attribute("aria-sort", "ascending")
    cell.get_by_role("columnheader").click()
    expect(first).to_have_text("4999")
    tables = ui.page.get_by_role("region", name="Tables", exact=True)
    tables.get_by_text("numbers").click()
    expect(tables.get_by_text("bigint")).to_be_visible()


def test_pandas_frames_and_pictures_are_shown(ui):
    cell = ui.run("""
        import matplotlib.pyplot as plt
        frame = spark.range(3).toPandas()
        display(frame)
        plt.plot(frame["id"]);
    """)
    expect(cell.get_by_role("cell")).to_have_text(["0", "1", "2"])
    assert cell.locator("img").evaluate("(picture) => picture.decode().then(() => picture.naturalWidth)") > 100


def test_a_dropped_file_comes_with_its_read_line(ui):
    count = ui.cells.count()
    ui.drop("매출.csv", "도시;금액\r\n서울;1,5\r\n부산;2,25\r\n".encode("cp949"))
    cell = ui.cells.nth(count)
    expect(cell).to_contain_text("spark.read")
    ui.button("Run cell", cell).click()
    expect(cell.get_by_role("cell")).to_have_text(["서울", "1.5", "부산", "2.25"])


def test_what_spark_wrote_is_previewed_downloaded_and_deleted(ui):
    ui.run("spark.range(7, 9).coalesce(1).write.json('written')")
    files = ui.page.get_by_role("region", name="Files", exact=True)
    files.get_by_role("button", name="written").click()
    files.get_by_role("button", name="part-00000").click()
    expect(ui.dialog.get_by_role("cell")).to_have_text(["7", "8"])
    ui.expect_accessible()
    assert ui.download(ui.dialog.get_by_role("button", name="Download").click)[1] == b'{"id":7}\n{"id":8}\n'
    ui.button("Close").click()
    ui.button("Preview the folder").last.click()
    expect(ui.dialog.get_by_role("cell")).to_have_text(["7", "8"])
    ui.page.once("dialog", lambda dialog: dialog.accept())
    ui.button("Delete", ui.dialog).click()
    expect(files).not_to_contain_text("written")
    expect(ui.run("import os\nos.path.exists('written')").locator(".output")).to_have_text("False")


def test_a_url_is_read_only_once_allowed(ui, site_url):
    url = f"{site_url}licenses.txt"
    cell = ui.start(f"spark.read.text('{url}').count() > 0")
    expect(ui.dialog).to_contain_text(url)
    ui.button("Refuse").click()
    expect(cell.get_by_role("alert")).to_contain_text("not allowed")
    ui.button("Run cell", cell).click()
    ui.button("Allow").click()
    expect(cell.locator(".output")).to_have_text("True")


def run_examples(ui, name):
    """Runs each example of a file from the menu, and gives its cell's number."""
    for title in re.findall(r"^# ## (.*)", (PROJECT / f"static/examples/{name}.py").read_text("utf-8"), re.M):
        number = ui.cells.count() + 2
        ui.choose("Examples", title)
        cell = ui.cells.nth(number - 1)
        ui.button("Run cell", cell).click()
        assert ui.finish(cell).locator(".error").all_text_contents() == [], title
        yield number


def test_each_kind_of_udf_has_an_example_with_timings(ui):
    timings = ui.show("UDF timings")
    for number in run_examples(ui, "udfs"):
        expect(timings.get_by_role("region").first).to_contain_text(f"cell {number},")


def test_each_rule_has_an_example_that_draws_its_advice(ui):
    advice = ui.show("Advice")
    found = {
        rule: advice.get_by_role("region", name=rule).filter(has_text=f"cell {number},").count()
        for rule, number in zip(RULES.split(), run_examples(ui, "anti_patterns"), strict=True)
    }
    assert [rule for rule, count in found.items() if not count] == []


def test_restart_forgets_variables_and_keeps_files_and_outputs(ui):
    ui.run("open('note.txt', 'w').write('hello')\nforgotten = 1")
    ui.button("Restart").click()
    cell = ui.run("print(open('note.txt').read(), 'forgotten' in globals())")
    expect(cell.locator(".output")).to_have_text("hello False")
    ui.page.reload()
    expect(cell.locator(".output")).to_have_text("hello False")
    expect(ui.page.get_by_role("button", name="note.txt")).to_be_visible()
