//! Seeded jumbles of each format's syntax. Any error will do, except a panic or one that admits a bug.

use arrow::array::StringArray;
use kindling_formats::csv::from_csv;
use kindling_formats::json::{Syntax, Tape, from_json};
use kindling_formats::variant::Variant;
use kindling_formats::xml::from_xml;
use kindling_formats::{Format, read_line};
use kindling_types::time::Zone;
use kindling_types::{DataType, Error, Result, SqlConf};
use rand::prelude::*;

use crate::scans::numbers;
use crate::{OneFile, fields, open, options, scan};

const CSV: &[&str] = &[
    "\"",
    "\"",
    ",",
    ",",
    ";",
    "\\",
    "\n",
    "\n",
    "\r",
    " ",
    "1",
    "0",
    ".",
    "한",
    "#",
    "Total",
    "2024-01-01",
    "1/2/2024",
    "-",
];
const JSON: &[&str] = &[
    "{\"a\":",
    "{\"b\":",
    "}",
    "}",
    "[",
    "]",
    ",",
    "1",
    "-0.5e3",
    "null",
    "\"한\"",
    "\"\\u00",
    "\"\\ud83d\"",
    "'",
    "\\",
    "/*",
    "\n",
    "NaN",
    ",\"a\":",
];
const XML: &[&str] =
    &["<a>1</a>", "<a>", "</a>", "<b c='1'/>", "<b>x</b>", "한", "<![CDATA[<]]>", "&amp;", "<!-- -->", " ", "<"];

fn jumbles(seed: u64, pieces: &[&str], count: usize) -> Vec<String> {
    let mut random = StdRng::seed_from_u64(seed);
    (0..count)
        .map(|_| (0..random.random_range(0..12)).map(|_| *pieces.choose(&mut random).unwrap()).collect())
        .collect()
}

fn succeeds<T>(outcome: Result<T>, input: &str) -> bool {
    assert!(!matches!(outcome, Err(Error::Internal(_))), "{input:?} gave {:?}", outcome.err());
    outcome.is_ok()
}

#[test]
fn files_are_read_or_refused() {
    let settings: [&[_]; 3] = [
        &[("inferSchema", "true"), ("header", "true")],
        &[("multiLine", "true"), ("escape", "\""), ("comment", "#"), ("allowComments", "true")],
        &[("sep", "한"), ("ignoreLeadingWhiteSpace", "true"), ("allowBackslashEscapingAnyCharacter", "true")],
    ];
    for (format, pieces) in [(Format::Csv, CSV), (Format::Json, JSON)] {
        let mut read = 0;
        for (text, pairs) in jumbles(1, pieces, 3000).iter().zip(settings.iter().cycle()) {
            let outcome =
                open("a", format, text.as_bytes(), pairs).and_then(|found| scan(&found, &[], &SqlConf::default()));
            read += usize::from(succeeds(outcome, text));
        }
        assert!(read > 100);
    }
}

#[test]
fn functions_answer_for_every_record() {
    let (conf, none) = (SqlConf::default(), options(&[]));
    let nested = fields("a array<struct<a: int, b: string>>, b map<string, array<double>>, _corrupt_record string");
    let texts = StringArray::from(jumbles(2, JSON, 30_000));
    for data_type in [
        DataType::structure(nested.clone()),
        nested[0].data_type.clone(),
        nested[1].data_type.clone(),
        DataType::Variant,
    ] {
        assert_eq!(from_json(&texts, &data_type, &none, &conf).unwrap().len(), 30_000);
    }
    let flat = fields("a decimal(5, 2), b timestamp, c string");
    assert_eq!(from_csv(&jumbles(3, CSV, 20_000).into(), &flat, &none, &conf).unwrap().len(), 20_000);
    let documents: Vec<_> = jumbles(4, XML, 3000).iter().map(|inside| format!("<r>{inside}</r>")).collect();
    assert_eq!(from_xml(&documents.into(), &nested, &none, &conf).unwrap().len(), 3000);
}

#[test]
fn strict_json_is_what_serde_takes() {
    let mut valid = 0;
    for text in jumbles(5, JSON, 50_000) {
        let is_ours =
            Tape::default().parse(&text, Syntax::default()).is_some_and(|value| value.rest().trim().is_empty());
        assert_eq!(is_ours, serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok(), "{text}");
        valid += usize::from(is_ours);
    }
    assert!(valid > 100);
}

#[test]
fn any_dropped_file_gets_a_line_or_a_message() {
    let texts = jumbles(6, CSV, 1500).into_iter().chain(jumbles(7, JSON, 500));
    assert!(texts.filter(|text| succeeds(read_line(&OneFile(text.clone().into()), "a.csv"), text)).count() > 1000);
}

#[test]
fn any_bytes_are_a_variant_or_are_refused() {
    let mut random = StdRng::seed_from_u64(8);
    let mut bytes =
        |most: u8| (0..random.random_range(1..20)).map(|_| random.random_range(0..most)).collect::<Vec<u8>>();
    let outcomes = (0..20_000).map(|round| {
        let (value, metadata) = (bytes(if round % 2 == 0 { 4 } else { 90 }), [vec![1], bytes(3)].concat());
        Variant::new(&value, &metadata).and_then(|variant| variant.write_json(&mut String::new(), Zone::UTC)).is_ok()
    });
    assert!((1000..19_000).contains(&outcomes.filter(|is_variant| *is_variant).count()));
}

#[test]
fn a_parquet_file_with_a_wrong_byte_is_read_or_refused() {
    let ((name, whole), mut random) =
        (numbers(Format::Parquet, 20, &[("compression", "none")]), StdRng::seed_from_u64(9));
    let refused = (0..2000).filter(|_| {
        let (mut content, at) = (whole.clone(), random.random_range(0..whole.len()));
        content[at] = random.random();
        !succeeds(
            open(&name, Format::Parquet, &content, &[]).and_then(|found| scan(&found, &[], &SqlConf::default())),
            &format!("byte {at}"),
        )
    });
    assert!(refused.count() > 100);
}
