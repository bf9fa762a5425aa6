//! Notebooks as `.py` files in the "percent" format, which editors and Jupytext also read.

use crate::{Kind, Notebook};

/// Defines what the playground predefines, so that an export runs unchanged on a cluster.
pub const PREAMBLE: &str = r#"import builtins

from pyspark.sql import DataFrame, SparkSession

spark = SparkSession.builder.getOrCreate()


def display(*values):
    for value in values:
        if not isinstance(value, DataFrame):
            getattr(builtins, "display", print)(value)
        elif value.columns:
            value.show(truncate=False)"#;

const SQL_OPEN: &str = "display(spark.sql(\"\"\"\n";
const SQL_CLOSE: &str = "\n\"\"\"))";

pub fn export(notebook: &Notebook) -> String {
    let cells = notebook.cells.iter().map(|cell| match cell.kind {
        Kind::Python => format!("# %%\n{}", cell.source),
        Kind::Sql => format!("# %% [sql]\n{}", sql_as_python(&cell.source)),
        Kind::Markdown => {
            // A carriage return would end the comment, and a line that begins with `%%` the cell.
            let lines = cell.source.split(['\n', '\r']).map(|line| match line {
                "" => "#".to_owned(),
                _ if line.starts_with("%%") => format!("# \\{line}"),
                _ => format!("# {line}"),
            });
            format!("# %% [markdown]\n{}", lines.collect::<Vec<_>>().join("\n"))
        }
    });
    let blocks: Vec<_> = std::iter::once(PREAMBLE.to_owned()).chain(cells).collect();
    blocks.join("\n\n") + "\n"
}

/// Also reads plain scripts, as one cell, and Databricks' source files.
pub fn import(title: &str, text: &str) -> Notebook {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let mut blocks = vec![("", Vec::new())];
    for line in text.strip_prefix(PREAMBLE).unwrap_or(&text).lines() {
        match line.strip_prefix("# %%").or_else(|| line.strip_prefix("#%%")) {
            Some(marker) => blocks.push((marker, Vec::new())),
            None if matches!(line, "# COMMAND ----------" | "# Databricks notebook source") => {
                blocks.push(("", Vec::new()));
            }
            None => blocks.last_mut().expect("starts with one block").1.push(line),
        }
    }
    let cells = blocks.into_iter().filter_map(|(marker, lines)| {
        let body = lines.join("\n");
        let body = body.trim_matches('\n');
        (!body.is_empty()).then(|| match marker {
            _ if marker.contains("[markdown]") || marker.contains("[md]") => (Kind::Markdown, uncomment(body, "#")),
            _ if body.starts_with("# MAGIC %") => code_cell(&uncomment(body, "# MAGIC"), false),
            _ => code_cell(body, marker.contains("[sql]")),
        })
    });
    Notebook::new(title, cells)
}

fn uncomment(body: &str, mark: &str) -> String {
    let lines = body.lines().map(|line| {
        let line = line.strip_prefix(mark).unwrap_or(line);
        line.strip_prefix(' ').unwrap_or(line)
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Recognises exported SQL cells and the `%sql` and `%md` magics.
pub(crate) fn code_cell(source: &str, was_sql: bool) -> (Kind, String) {
    if was_sql && let Some(sql) = python_as_sql(source) {
        return (Kind::Sql, sql);
    }
    match source.split_once(char::is_whitespace) {
        Some(("%sql" | "%%sql", rest)) => (Kind::Sql, rest.trim_start().to_owned()),
        Some(("%md" | "%%markdown", rest)) => (Kind::Markdown, rest.trim_start().to_owned()),
        _ => (Kind::Python, source.to_owned()),
    }
}

/// A name for the DataFrame that reads `path`. The suffix keeps it clear of keywords, `spark` and the like.
pub fn variable_for(path: &str) -> String {
    let stem = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or_default();
    let is_letter = |c: char| c.is_ascii_alphanumeric() || ('가'..='힣').contains(&c);
    let words = stem.split(|c| !is_letter(c)).filter(|word| !word.is_empty());
    let words = words.skip_while(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    words.chain(["df"]).collect::<Vec<_>>().join("_").to_lowercase()
}

/// One `spark.sql` call for each statement.
pub fn sql_as_python(sql: &str) -> String {
    let calls = statements(sql).into_iter().map(|statement| {
        let escaped = statement.replace('\\', "\\\\").replace("\"\"\"", "\\\"\\\"\\\"");
        format!("{SQL_OPEN}{escaped}{SQL_CLOSE}")
    });
    calls.collect::<Vec<_>>().join("\n")
}

/// `None` if someone has edited the calls since.
fn python_as_sql(python: &str) -> Option<String> {
    let calls = python.strip_prefix(SQL_OPEN)?.strip_suffix(SQL_CLOSE)?;
    let unescape =
        |text: &str| text.split("\\\\").map(|part| part.replace("\\\"", "\"")).collect::<Vec<_>>().join("\\");
    let statements: Vec<_> = calls.split(&format!("{SQL_CLOSE}\n{SQL_OPEN}")).map(unescape).collect();
    // A semicolon after a line comment would be part of it.
    let ends =
        |text: &String| if text.lines().last().is_some_and(|line| line.contains("--")) { "\n;\n" } else { ";\n" };
    let (last, others) = statements.split_last()?;
    let sql = others.iter().map(|text| format!("{text}{}", ends(text))).collect::<String>() + last;
    (sql_as_python(&sql) == python).then_some(sql)
}

/// Cuts at semicolons outside quotes and comments, and drops pieces that hold only comments. A script that opens with
/// `BEGIN` is one statement.
fn statements(sql: &str) -> Vec<&str> {
    let bytes = sql.as_bytes();
    let after = |from: usize, end: &str| sql[from..].find(end).map_or(sql.len(), |at| from + at + end.len());
    let (mut found, mut start, mut at, mut has_code) = (Vec::new(), 0, 0, false);
    while at < bytes.len() {
        match bytes[at..] {
            [b'-', b'-', ..] => at = after(at, "\n"),
            [b'/', b'*', ..] => at = after(at + 2, "*/"),
            [b';', ..] => {
                found.extend(has_code.then(|| sql[start..at].trim()));
                at += 1;
                (start, has_code) = (at, false);
            }
            [quote @ (b'\'' | b'"' | b'`'), ..] => {
                let is_raw = quote == b'`' || at > 0 && bytes[at - 1].eq_ignore_ascii_case(&b'r');
                has_code = true;
                at += 1;
                while at < bytes.len() && bytes[at] != quote {
                    at += if bytes[at] == b'\\' && !is_raw { 2 } else { 1 };
                }
                at += 1;
            }
            _ if !has_code
                && found.is_empty()
                && bytes[at..].get(..5).is_some_and(|word| word.eq_ignore_ascii_case(b"begin")) =>
            {
                return vec![sql.trim()];
            }
            _ => {
                has_code |= !bytes[at].is_ascii_whitespace();
                at += 1;
            }
        }
    }
    found.extend(has_code.then(|| sql[start..].trim()));
    found
}
