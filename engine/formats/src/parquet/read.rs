//! Reading a split, one row group at a time, and only the columns and nested fields that were asked for.

use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch, RecordBatchOptions, StructArray};
use arrow::datatypes as at;
use bytes::Bytes;
use itertools::Itertools;
use kindling_types::{Blob, DataType, Error, Field, Result, SqlConf, arrow_schema};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};

use super::adapt::{adapt, find};
use super::schema::decoded_schema;
use super::statistics::may_match;
use super::{damaged, footer};
use crate::options::Settings;
use crate::{BATCH_ROWS, Batches, Filter, Split};

struct Scan {
    content: Blob,
    metadata: ArrowReaderMetadata,
    leaves: Vec<usize>,
    columns: Vec<Field>,
    numbers_rows: bool,
    conf: SqlConf,
}

/// With `numbers_rows`, a last column gives each row's position in the file.
pub fn read(
    split: &Split,
    columns: &[Field],
    filters: &[Filter],
    numbers_rows: bool,
    settings: Settings,
) -> Result<Batches> {
    let (footer, conf) = (footer(&split.content)?, settings.conf);
    let stored = Arc::new(decoded_schema(&footer)?);
    let mut leaves = Vec::new();
    select_fields(stored.fields(), columns, 0, conf, &mut leaves);
    let filters = if conf.flag("spark.sql.parquet.filterPushdown", true) { filters } else { &[] };
    let (mut groups, mut first_row) = (Vec::new(), 0);
    for (index, group) in footer.row_groups().iter().enumerate() {
        let in_split = (split.range.start..split.range.start + split.range.length)
            .contains(&middle(group)?.min(split.range.size - 1));
        if in_split && filters.iter().all(|filter| may_match(filter, group, &stored)) {
            groups.push((index, first_row));
        }
        first_row = group.num_rows().saturating_add(first_row);
    }
    let metadata =
        ArrowReaderMetadata::try_new(footer, ArrowReaderOptions::new().with_schema(stored)).map_err(damaged)?;
    let scan = Arc::new(Scan {
        content: split.content.clone(),
        metadata,
        leaves,
        columns: columns.to_vec(),
        numbers_rows,
        conf: conf.clone(),
    });
    Ok(Box::new(
        groups
            .into_iter()
            .map(move |(index, first_row)| scan.clone().row_group(index, first_row))
            .flatten_ok()
            .map(Result::flatten),
    ))
}

impl Scan {
    fn row_group(
        self: Arc<Self>,
        index: usize,
        mut next_row: i64,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>>> {
        let chunks = Chunks::fetch(&self.content, self.metadata.metadata().row_group(index), &self.leaves)?;
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(chunks, self.metadata.clone())
            .with_projection(ProjectionMask::leaves(self.metadata.parquet_schema(), self.leaves.iter().copied()))
            .with_row_groups(vec![index])
            .with_batch_size(BATCH_ROWS);
        let mut fields = self.columns.clone();
        fields.extend(self.numbers_rows.then(|| Field::new("row_index", DataType::Long, false)));
        let (schema, row_type) = (arrow_schema(&fields), DataType::structure(self.columns.clone()));
        Ok(reader.build().map_err(damaged)?.map(move |batch| {
            let decoded: ArrayRef = Arc::new(StructArray::from(batch.map_err(damaged)?));
            let mut columns = adapt(&decoded, &row_type, "", &self.conf)?.as_struct().columns().to_vec();
            let numbers = next_row..next_row.saturating_add(decoded.len() as i64);
            next_row = numbers.end;
            columns.extend(self.numbers_rows.then(|| Arc::new(Int64Array::from_iter_values(numbers)) as ArrayRef));
            Ok(RecordBatch::try_new_with_options(
                schema.clone(),
                columns,
                &RecordBatchOptions::new().with_row_count(Some(decoded.len())),
            )?)
        }))
    }
}

fn leaf_count(form: &at::DataType) -> usize {
    match form {
        at::DataType::Struct(fields) => fields.iter().map(|field| leaf_count(field.data_type())).sum(),
        at::DataType::List(item) | at::DataType::Map(item, _) => leaf_count(item.data_type()),
        _ => 1,
    }
}

/// Adds the leaves that `wanted` needs. `first` is the number of the first leaf in `stored`.
fn select_fields(stored: &at::Fields, wanted: &[Field], first: usize, conf: &SqlConf, leaves: &mut Vec<usize>) {
    let starts: Vec<_> = stored
        .iter()
        .scan(first, |next, field| Some(std::mem::replace(next, *next + leaf_count(field.data_type()))))
        .collect();
    for field in wanted {
        if let Some(index) = find(stored, &field.name, conf) {
            select(stored[index].data_type(), &field.data_type, starts[index], conf, leaves);
        }
    }
}

fn select(stored: &at::DataType, wanted: &DataType, first: usize, conf: &SqlConf, leaves: &mut Vec<usize>) {
    let before = leaves.len();
    match (stored, wanted) {
        (at::DataType::Struct(stored), DataType::Struct(fields)) => select_fields(stored, fields, first, conf, leaves),
        (at::DataType::List(item), DataType::Array(element, _)) => {
            select(item.data_type(), element, first, conf, leaves)
        }
        _ => {}
    }
    // A struct that has none of the wanted fields must still tell where it is null.
    if leaves.len() == before {
        leaves.extend(first..first + leaf_count(stored));
    }
}

fn byte_range(chunk: &ColumnChunkMetaData) -> Result<Range<u64>> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset());
    let range = u64::try_from(start).ok().zip(u64::try_from(chunk.compressed_size()).ok());
    range.map(|(start, length)| start..start + length).ok_or_else(|| damaged("A column has a negative position."))
}

/// A row group belongs to the split that holds its middle.
fn middle(group: &RowGroupMetaData) -> Result<u64> {
    let (Some(first), Some(last)) = (group.columns().first(), group.columns().last()) else { return Ok(0) };
    Ok(byte_range(first)?.start.midpoint(byte_range(last)?.end))
}

/// The needed bytes of a row group, fetched in few reads, and where each piece starts in the file.
struct Chunks(Vec<(u64, Bytes)>);

impl Chunks {
    fn fetch(content: &Blob, group: &RowGroupMetaData, leaves: &[usize]) -> Result<Chunks> {
        const WORTH_SKIPPING: u64 = 32 << 10;
        let mut ranges = Vec::new();
        for chunk in leaves.iter().filter_map(|leaf| group.columns().get(*leaf)) {
            if matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO) {
                return Err(Error::unsupported("Parquet compressed with Brotli or LZO"));
            }
            ranges.push(
                Some(byte_range(chunk)?)
                    .filter(|range| range.end <= content.size())
                    .ok_or_else(|| damaged("The file is cut short."))?,
            );
        }
        ranges.sort_by_key(|range| range.start);
        let joined = ranges.into_iter().coalesce(|a, b| {
            if b.start <= a.end + WORTH_SKIPPING { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) }
        });
        joined.map(|range| Ok((range.start, content.read(range)?))).collect::<Result<_>>().map(Chunks)
    }

    fn starting_at(&self, start: u64) -> Option<Bytes> {
        let (first, bytes) = self.0[..self.0.partition_point(|(first, _)| *first <= start)].last()?;
        (start - first <= bytes.len() as u64).then(|| bytes.slice((start - first) as usize..))
    }
}

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.last().map_or(0, |(first, bytes)| first + bytes.len() as u64)
    }
}

impl ChunkReader for Chunks {
    type T = Cursor<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        self.starting_at(start).map(Cursor::new).ok_or_else(outside)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        self.starting_at(start)
            .filter(|bytes| length <= bytes.len())
            .map(|bytes| bytes.slice(..length))
            .ok_or_else(outside)
    }
}

fn outside() -> ParquetError {
    ParquetError::EOF("a page lies outside its column".into())
}
