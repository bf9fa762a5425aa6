use kindling_notebook::session::CellResult;
use kindling_notebook::stored::{Saved, Unreadable, unpack};
use kindling_notebook::{Kind, Notebook, Shared, examples, ipynb, script};
use kindling_protocol::Output;

use crate::{jumble, sample, seeded, sources};

fn kinds(notebook: &Notebook) -> Vec<Kind> {
    notebook.cells.iter().map(|cell| cell.kind).collect()
}

#[test]
fn a_notebook_survives_ipynb() {
    assert_eq!(ipynb::import("other", &ipynb::export(&sample(), |_| &[])), Ok(sample()));
}

#[test]
fn ipynb_holds_outputs() {
    let outputs = [Shared::new(Output::Stdout("7\n".into()))];
    let document: serde_json::Value = serde_json::from_str(&ipynb::export(&sample(), |_| &outputs)).unwrap();
    assert_eq!(document["cells"][2]["outputs"][0]["text"], "7\n");
}

#[test]
fn others_notebooks_are_read() {
    let text = "\u{feff}{\"cells\":[{\"cell_type\":\"code\",\"source\":[\"%%sql\\r\\n\",\"SELECT 1\"]},
        {\"cell_type\":\"raw\",\"source\":\"note\"},{\"cell_type\":\"code\",\"source\":\"x = 1\"}]}";
    let notebook = ipynb::import("Theirs", text).unwrap().notebook;
    assert_eq!((&*notebook.title, sources(&notebook)), ("Theirs", vec!["SELECT 1", "note", "x = 1"]));
    assert_eq!(kinds(&notebook), [Kind::Sql, Kind::Markdown, Kind::Python]);
}

#[test]
fn other_files_are_refused_by_name() {
    assert!(ipynb::import("", "a,b").unwrap_err().contains("not a Jupyter notebook"));
    assert!(ipynb::import("", r#"{"worksheets":[]}"#).unwrap_err().contains("format 4"));
    assert!(ipynb::import("", r#"{"cells":[],"metadata":{"kindling":{"version":2}}}"#).unwrap_err().contains("newer"));
}

#[test]
fn a_notebook_survives_py() {
    let notebook = sample().notebook;
    assert_eq!(script::import("Sales", &script::export(&notebook)).cells, notebook.cells);
}

#[test]
fn plain_scripts_and_databricks_sources_are_read() {
    assert_eq!(sources(&script::import("", "\u{feff}x = 1\r\n\r\ny = 2\r\n")), ["x = 1\n\ny = 2"]);
    let text = "# Databricks notebook source\n# MAGIC %md\n# MAGIC # Hi\n\n# COMMAND ----------\n\n# MAGIC %sql\n# MAGIC SELECT 1";
    let notebook = script::import("", text);
    assert_eq!((sources(&notebook), kinds(&notebook)), (vec!["# Hi", "SELECT 1"], vec![Kind::Markdown, Kind::Sql]));
}

#[test]
fn sql_is_cut_only_at_semicolons_that_end_statements() {
    let python = script::sql_as_python("SELECT ';', `;` -- ;\n/* ; */ FROM t; ; SELECT r'\\'; -- the end");
    assert_eq!(python.matches("spark.sql").count(), 2);
    assert_eq!(script::sql_as_python("-- a script\nbegin SELECT 1; SELECT 2; END").matches("spark.sql").count(), 1);
    assert!(python.contains("FROM t\n") && python.contains("SELECT r'\\\\'\n"));
}

#[test]
fn exported_text_never_becomes_code() {
    let mut random = seeded(3);
    let pieces = ["'", "\"", "\\", ";", "\n", "\r", "--", "/*", "*/", "`", "한", "r", " ", "%%", "#"];
    for _ in 0..3_000 {
        let text = jumble(&mut random, &pieces);
        let exported = script::export(&Notebook::new("", [(Kind::Markdown, text.clone())]));
        let comment = exported.strip_prefix(script::PREAMBLE).unwrap();
        assert!(comment.split(['\n', '\r']).all(|line| line.is_empty() || line.starts_with('#')), "{text:?}");
        assert!(kinds(&script::import("", &exported)).len() == 1, "{text:?}");

        let python = script::sql_as_python(&text);
        let unescaped_quotes = python.replace("\\\\", "_").replace("\\\"", "_").matches("\"\"\"").count();
        assert_eq!(unescaped_quotes, 2 * python.matches("spark.sql").count(), "{text:?}");
    }
}

#[test]
fn variables_are_named_after_files() {
    let names = ["Sales 2024.csv.gz", "out/2024-01.json", "매출.csv", "class.tsv"].map(script::variable_for);
    assert_eq!(names, ["sales_2024_df", "df", "매출_df", "class_df"]);
}

#[test]
fn stored_samples_of_version_1_open() {
    let saved: Saved = unpack(include_str!("samples/notebook-1.json")).unwrap();
    assert_eq!(saved.notebook, sample().notebook);
    assert_eq!(ipynb::import("", include_str!("samples/export-1.ipynb.json")), Ok(sample()));
    let result: CellResult = unpack(include_str!("samples/result-1.json")).unwrap();
    assert_eq!(*result.outputs.items[0], Output::Stdout("3\n".into()));
    assert!(matches!(&*result.outputs.items[1], Output::Grid(grid) if grid.first_page == [[None]]));
    assert_eq!(result.error.unwrap().name, "ValueError");
}

#[test]
fn newer_and_damaged_values_are_told_apart() {
    assert_eq!(unpack::<Saved>(r#"{"version":2,"data":7}"#), Err(Unreadable::Newer));
    assert_eq!(unpack::<Saved>(&include_str!("samples/notebook-1.json")[..40]), Err(Unreadable::Damaged));
}

#[test]
fn each_example_is_a_heading_and_code() {
    for example in examples::groups().into_iter().flat_map(|(_, examples)| examples) {
        assert_eq!(example.cells.iter().map(|cell| cell.kind).collect::<Vec<_>>(), [Kind::Markdown, Kind::Python]);
        assert!(example.cells[0].source.starts_with(&format!("## {}\n", example.title)));
    }
}
