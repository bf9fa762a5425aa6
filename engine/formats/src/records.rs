//! What formats of text records share: parse modes, the column for corrupt records, batching and sampling.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, RecordBatchOptions, StringArray, StructArray};
use kindling_types::random::XorShift;
use kindling_types::{DataType, Error, Exception, Field, Result, arrow_schema};

use crate::options::{Settings, invalid};
use crate::read::{failed_read, ignores_damage, is_damage};
use crate::{BATCH_ROWS, Batches, ColumnBuilder, Split};

/// A batch ends early once its records were this long.
const BATCH_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Permissive,
    DropMalformed,
    FailFast,
}

#[derive(Clone)]
pub struct RecordOptions {
    pub mode: Mode,
    pub corrupt_column: String,
}

impl RecordOptions {
    pub fn new(settings: Settings) -> Result<RecordOptions> {
        let mode = match settings.text("mode", "").to_ascii_uppercase().as_str() {
            "DROPMALFORMED" => Mode::DropMalformed,
            "FAILFAST" => Mode::FailFast,
            _ => Mode::Permissive,
        };
        let default = settings.conf.get("spark.sql.columnNameOfCorruptRecord").unwrap_or("_corrupt_record");
        Ok(RecordOptions { mode, corrupt_column: settings.text("columnNameOfCorruptRecord", default) })
    }

    /// A function must answer for every row, so it cannot drop one.
    pub fn for_function(name: &str, settings: Settings) -> Result<RecordOptions> {
        let options = RecordOptions::new(settings)?;
        if options.mode == Mode::DropMalformed {
            let message = format!(
                "The function `{name}` doesn't support the DROPMALFORMED mode. Acceptable modes are PERMISSIVE and FAILFAST."
            );
            return Err(Error::analysis("PARSE_MODE_UNSUPPORTED", message));
        }
        Ok(options)
    }

    pub fn check(&self, columns: &[Field]) -> Result<()> {
        match columns.iter().find(|column| *column.name == self.corrupt_column && column.data_type != DataType::String)
        {
            Some(Field { name, data_type, .. }) => {
                let message = format!(
                    "The column `{name}` for corrupt records must have the nullable STRING type, but got \"{}\".",
                    data_type.sql()
                );
                Err(Error::analysis("INVALID_CORRUPT_RECORD_TYPE", message))
            }
            None => Ok(()),
        }
    }

    /// With no other column to convert, no record could be found corrupt.
    pub fn check_query(&self, columns: &[Field]) -> Result<()> {
        if !matches!(columns, [only] if *only.name == self.corrupt_column) {
            return Ok(());
        }
        let message = format!(
            "A query of raw files cannot read only the corrupt record column {}. Cache the DataFrame first. If the file is JSON that spans lines, set multiLine.",
            self.corrupt_column
        );
        Err(Error::analysis("UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN", message))
    }

    /// The columns that are converted from a record.
    pub fn without_corrupt(&self, columns: &[Field]) -> Vec<Field> {
        columns.iter().filter(|column| *column.name != self.corrupt_column).cloned().collect()
    }
}

pub fn malformed(record: &str) -> Error {
    let shown: String = record.chars().take(200).collect();
    let message = format!(
        "Malformed records are detected in record parsing: {shown}.\nParse Mode: FAILFAST. To process malformed records as null result, try setting the option 'mode' as 'PERMISSIVE'."
    );
    Error::spark(Exception::Spark, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION", message)
}

/// Collects converted records, and treats malformed ones as the mode says.
pub struct Rows {
    columns: Vec<Field>,
    mode: Mode,
    values: ColumnBuilder,
    corrupt: Option<(usize, ColumnBuilder)>,
    bytes: usize,
}

impl Rows {
    pub fn new(columns: &[Field], options: &RecordOptions) -> Result<Rows> {
        options.check(columns)?;
        let corrupt = columns.iter().position(|column| *column.name == options.corrupt_column);
        Ok(Rows {
            columns: columns.to_vec(),
            mode: options.mode,
            values: ColumnBuilder::new(&DataType::structure(options.without_corrupt(columns))),
            corrupt: corrupt.map(|index| (index, ColumnBuilder::new(&DataType::String))),
            bytes: 0,
        })
    }

    /// `convert` appends any number of structs, partial ones too, and tells whether the record was well formed.
    pub fn add(&mut self, record: &str, convert: impl FnOnce(&mut ColumnBuilder) -> bool) -> Result<()> {
        let before = self.values.rows();
        let well_formed = convert(&mut self.values);
        self.bytes += record.len();
        match self.mode {
            _ if well_formed => {}
            Mode::FailFast => return Err(malformed(record)),
            Mode::DropMalformed => self.values.truncate(before),
            Mode::Permissive if self.values.rows() == before => self.values.close(true),
            Mode::Permissive => {}
        }
        if let Some((_, texts)) = &mut self.corrupt {
            for _ in before..self.values.rows() {
                if well_formed { texts.push_null() } else { texts.push_bytes(record) }
            }
        }
        Ok(())
    }

    pub fn add_null(&mut self) -> Result<()> {
        self.add("", |values| {
            values.push_null();
            true
        })
    }

    pub fn finish_structs(&mut self) -> Result<ArrayRef> {
        let rows = self.values.rows();
        let (_, mut columns, nulls) = self.values.finish()?.as_struct().clone().into_parts();
        if let Some((index, texts)) = &mut self.corrupt {
            columns.insert(*index, texts.finish()?);
        }
        self.bytes = 0;
        Ok(Arc::new(StructArray::try_new_with_length(
            arrow_schema(&self.columns).fields().clone(),
            columns,
            nulls,
            rows,
        )?))
    }

    pub fn finish(&mut self) -> Result<RecordBatch> {
        let structs = self.finish_structs()?;
        let rows = RecordBatchOptions::new().with_row_count(Some(structs.len()));
        Ok(RecordBatch::try_new_with_options(
            arrow_schema(&self.columns),
            structs.as_struct().columns().to_vec(),
            &rows,
        )?)
    }

    /// `step` adds one record, or tells that there are no more.
    pub fn stream(mut self, mut step: impl FnMut(&mut Rows) -> Result<bool> + Send + 'static) -> Batches {
        let mut more = true;
        let mut fill = move || {
            while more && self.values.rows() < BATCH_ROWS && self.bytes < BATCH_BYTES {
                more = step(&mut self)?;
            }
            (more || self.values.rows() > 0).then(|| self.finish()).transpose()
        };
        Box::new(std::iter::from_fn(move || fill().transpose()).flat_map(|filled| match filled {
            Ok(batch) => {
                let starts = (0..batch.num_rows()).step_by(BATCH_ROWS);
                starts.map(|start| Ok(batch.slice(start, BATCH_ROWS.min(batch.num_rows() - start)))).collect()
            }
            Err(error) => vec![Err(error)],
        }))
    }
}

/// The records that a schema is inferred from.
pub enum Corpus<'a> {
    /// The splits of each partition.
    Files(Vec<Vec<Split>>),
    Strings(&'a StringArray),
}

/// Visits each split with its partition's sampler, until `visit` answers false.
pub fn scan(
    partitions: &[Vec<Split>],
    settings: Settings,
    mut visit: impl FnMut(&Split, &mut Sampler) -> Result<bool>,
) -> Result<()> {
    for (index, partition) in partitions.iter().enumerate() {
        let mut sampler = Sampler::new(settings, index)?;
        for split in partition {
            match visit(split, &mut sampler) {
                Ok(true) => {}
                Ok(false) => return Ok(()),
                Err(error) if !is_damage(&error) => return Err(error),
                Err(_) if ignores_damage(settings)? => {}
                Err(error) => return Err(failed_read(&split.range.path, error)),
            }
        }
    }
    Ok(())
}

/// Picks the records that `samplingRatio` leaves, with Spark's seed.
pub struct Sampler {
    ratio: f64,
    random: XorShift,
}

impl Sampler {
    pub fn new(settings: Settings, partition: usize) -> Result<Sampler> {
        match settings.number("samplingRatio", 1.0)? {
            ratio if ratio > 0.0 => Ok(Sampler { ratio, random: XorShift::new(1 + partition as i64) }),
            ratio => Err(invalid("samplingRatio", &ratio.to_string(), "greater than 0")),
        }
    }

    pub fn takes_next(&mut self) -> bool {
        self.ratio > 0.99 || self.random.next_double() < self.ratio
    }
}
