use kindling_formats::{ReadLine, read_line};

use crate::OneFile;

fn line(name: &str, content: &str) -> ReadLine {
    read_line(&OneFile(content.to_owned().into()), name).unwrap()
}

#[test]
fn a_clean_file_needs_only_the_usual_options() {
    let found = line("a [1].csv", "n,day\n1,2024-01-31\n");
    assert_eq!(found.code, r#"spark.read.csv("a \\[1\\].csv", header=True, inferSchema=True)"#);
    assert!(found.notes.is_empty() && found.setup.is_empty());
    assert_eq!(line("a.json", "{\"a\": 1}\n{\"a\": 2}").code, r#"spark.read.json("a.json")"#);
    assert_eq!(line("a.json", "[\n{\"a\": 1}\n]").code, r#"spark.read.json("a.json", multiLine=True)"#);
    assert_eq!(line("a.txt", "Call me,\nif you like.\nOr do not.").code, r#"spark.read.text("a.txt")"#);
}

#[test]
fn what_is_ambiguous_stays_text_and_is_named() {
    for (cell, hint) in
        [("01/02/2024", "day may be first or second"), ("\"1,234\"", "group thousands"), ("5 kg", "unit")]
    {
        let found = line("a.csv", &format!("id,value\n1,{cell}\n"));
        assert!(found.code.ends_with("inferSchema=True)"), "{}", found.code);
        assert!(
            matches!(&found.notes[..], [note] if note.starts_with("Column value") && note.contains(hint)),
            "{:?}",
            found.notes
        );
    }
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    for (name, content, cause) in [
        ("a.xlsx", &b"PK\x03\x04"[..], "Excel"),
        ("a.csv", b"\x1f\x8b", ".gz"),
        ("a.csv.gz", b"a,b", "not compressed"),
        ("_a.csv", b"a,b", "rename"),
        ("a.csv", b"", "empty"),
        ("a.json", b"[\n{\"a\": 1,}\n]", "line 2"),
    ] {
        let message = read_line(&OneFile(content.into()), name).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
