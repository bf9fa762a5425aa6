use std::sync::Arc;

use arrow::array::{AsArray, Int64Array, RecordBatch};
use arrow::datatypes::Int64Type;
use kindling_formats::{Comparison, FileWriter, Filter, FilterColumn, Format};
use kindling_types::{DataType, Error, SqlConf, arrow_schema};

use crate::{fields, open, options, scan};

fn with_split_size(bytes: usize) -> SqlConf {
    SqlConf { changed: [("spark.sql.files.maxPartitionBytes".into(), bytes.to_string())].into(), ..SqlConf::default() }
}

/// The name and content of a file of the numbers up to `count`, written a thousand at a time.
pub fn numbers(format: Format, count: i64, pairs: &[(&str, &str)]) -> (String, Vec<u8>) {
    let columns = fields("n long");
    let mut writer = FileWriter::new(format, &options(pairs), &columns, &SqlConf::default()).unwrap();
    for start in (0..count).step_by(1000) {
        let values = Arc::new(Int64Array::from_iter_values(start..count.min(start + 1000)));
        writer.write(&RecordBatch::try_new(arrow_schema(&columns), vec![values]).unwrap()).unwrap();
    }
    (writer.file_name(0, "job", 0, false), writer.finish().unwrap().to_vec())
}

fn longs(batches: &[RecordBatch]) -> Vec<i64> {
    batches.iter().flat_map(|batch| batch.column(0).as_primitive::<Int64Type>().values().to_vec()).collect()
}

#[test]
fn every_line_is_read_once_wherever_the_splits_fall() {
    let content = "\u{feff}one\r\n둘\n\rfour\r\n\r\nlast";
    let relation = open("a.txt", Format::Text, content.as_bytes(), &[]).unwrap();
    for size in 1..=content.len() {
        let batches = scan(&relation, &[], &with_split_size(size)).unwrap();
        let lines: Vec<_> = batches.iter().flat_map(|batch| batch.column(0).as_string::<i32>()).flatten().collect();
        assert_eq!(lines, ["one", "둘", "", "four", "", "last"], "splits of {size} bytes");
    }
}

#[test]
fn every_codec_reads_what_it_wrote() {
    for codec in ["none", "gzip", "deflate", "bzip2", "snappy", "lz4"] {
        let (name, content) = numbers(Format::Json, 20_000, &[("compression", codec)]);
        let batches = scan(&open(&name, Format::Json, &content, &[]).unwrap(), &[], &with_split_size(50_000)).unwrap();
        assert!(longs(&batches).into_iter().eq(0..20_000), "{codec}");
    }
}

#[test]
fn each_row_group_is_read_once_and_filters_skip_the_others() {
    let (name, content) = numbers(Format::Parquet, 10_000, &[("parquet.block.size", "8000")]);
    let relation = open(&name, Format::Parquet, &content, &[]).unwrap();
    assert!(longs(&scan(&relation, &[], &with_split_size(7000)).unwrap()).into_iter().eq(0..10_000));
    let column = FilterColumn { path: vec!["n".into()], data_type: DataType::Long };
    let filter = Filter::Compare(column, Comparison::Equal, 4321i64.into());
    let kept = longs(&scan(&relation, &[filter], &SqlConf::default()).unwrap());
    assert!(kept.contains(&4321) && kept.len() <= 2000, "{} rows were read", kept.len());
}

#[test]
fn an_option_that_is_not_honoured_is_refused_by_name() {
    let refusal = open("a.csv", Format::Csv, b"a\n", &[("locale", "fr-FR")]).unwrap_err();
    assert!(matches!(refusal, Error::Unsupported(feature) if feature.contains("locale")));
}
