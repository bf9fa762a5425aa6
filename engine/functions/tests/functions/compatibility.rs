//! The generated part of `docs/compatibility.md`, from the function table and the lists that the tests enforce.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use itertools::Itertools;
use kindling_functions::{Function, table};

const MARK: &str = "<!-- `cargo xtask compatibility` writes what follows. -->";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[test]
fn the_page_lists_the_function_table() -> Result<()> {
    let mut functions = String::new();
    write_functions(&mut functions)?;
    assert!(include_str!("../../../../docs/compatibility.md").contains(&functions), "run `cargo xtask compatibility`");
    Ok(())
}

#[test]
#[ignore = "`cargo xtask compatibility` runs this"]
fn write_the_page() -> Result<()> {
    let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let path = project.join("docs/compatibility.md");
    let mut page = fs::read_to_string(&path)?;
    page.truncate(page.find(MARK).ok_or("the page has lost its mark")? + MARK.len());
    write_functions(&mut page)?;
    write_results(&mut page, &project.join("e2e"))?;
    Ok(fs::write(path, page)?)
}

fn write_functions(page: &mut String) -> Result<()> {
    let names = |rows: Vec<&Function>| {
        let names = rows.into_iter().flat_map(Function::names).filter(|name| name.starts_with(char::is_alphabetic));
        names.sorted().map(|name| format!("`{name}`")).join(" ")
    };
    let (supported, refused): (Vec<_>, Vec<_>) =
        table().iter().filter(|row| !row.hidden).partition(|row| row.is_supported());
    writeln!(page, "\n\n## Functions\n\n| Family | Functions |\n|---|---|")?;
    for (family, rows) in &supported.into_iter().chunk_by(|row| row.family) {
        writeln!(page, "| {family} | {} |", names(rows.collect()))?;
    }
    Ok(writeln!(page, "| **Refused** | {} |", names(refused))?)
}

fn write_results(page: &mut String, e2e: &Path) -> Result<()> {
    let failing = list(&e2e.join("cases/failing.txt"))?;
    writeln!(page, "\n## Test results\n\nScripts in `e2e/cases/`, each compared with its recorded output:\n")?;
    writeln!(page, "| Folder | Pass | Of |\n|---|--:|--:|")?;
    for folder in entries(&e2e.join("cases"))?.iter().filter(|name| e2e.join("cases").join(name).is_dir()) {
        let scripts = entries(&e2e.join("cases").join(folder))?.iter().filter(|name| name.ends_with(".py")).count();
        let failures = failing.iter().filter(|case| case.starts_with(&format!("{folder}/"))).count();
        writeln!(page, "| `{folder}` | {} | {scripts} |", scripts - failures)?;
    }
    let (wanted, passing) =
        (list(&e2e.join("docstrings/passing_on_spark.txt"))?, list(&e2e.join("docstrings/passing.txt"))?);
    writeln!(
        page,
        "\nOf the {} docstrings of PySpark whose examples pass on Spark, {} pass here.",
        wanted.len(),
        passing.len()
    )?;
    let mut missed = BTreeMap::<_, Vec<_>>::new();
    for (owner, name) in wanted.difference(&passing).filter_map(|name| name.rsplit_once('.')) {
        missed.entry(owner).or_default().push(format!("`{name}`"));
    }
    writeln!(page, "\n| In | These do not |\n|---|---|")?;
    for (owner, names) in missed {
        writeln!(page, "| `{owner}` | {} |", names.join(" "))?;
    }
    let tally = fs::read_to_string(e2e.join("differ/tally.txt"))?;
    Ok(writeln!(
        page,
        "\n`cargo xtask differ` puts generated expressions and small queries to both. It made {}.",
        tally.trim()
    )?)
}

fn list(path: &Path) -> Result<BTreeSet<String>> {
    Ok(fs::read_to_string(path)?
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(String::from)
        .collect())
}

fn entries(folder: &Path) -> Result<BTreeSet<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned())).collect()
}
