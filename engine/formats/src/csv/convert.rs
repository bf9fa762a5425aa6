//! From cells to typed columns.

use std::collections::HashMap;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use kindling_types::{DataType, Error, Exception, Field, Result, SqlConf};

use super::CsvOptions;
use super::source::Source;
use super::tokens::Cells;
use crate::options::Settings;
use crate::records::{RecordOptions, Rows};
use crate::{Batches, ColumnBuilder, Options, Split};

struct Converter {
    options: CsvOptions,
    /// The cell and the type of each column that is converted.
    columns: Vec<(usize, DataType)>,
    /// How many cells a record must have. A query of some columns does not notice other cells, or their absence.
    width: Option<usize>,
    /// The names that the header must have, unless `enforceSchema` is on, and whether their case matters.
    header: Option<(Vec<Field>, bool)>,
}

pub(crate) fn read(split: &Split, all: &[Field], wanted: &[Field], settings: Settings) -> Result<Batches> {
    let records = RecordOptions::new(settings)?;
    let converter = Converter::new(all, wanted, &records, settings)?;
    let mut source = Source::open(split, &converter.options)?;
    if converter.options.header && split.range.start == 0 {
        source.next(&converter.options, |record, cells| converter.check_header(record, cells))?;
    }
    let step = move |rows: &mut Rows| {
        source.next(&converter.options, |record, cells| converter.add(record, cells, rows)).map(|read| read.is_some())
    };
    Ok(Rows::new(wanted, &records)?.stream(step))
}

/// Every line that equals the header is dropped, since the lines may come from many files.
pub(crate) fn parse_lines(lines: &StringArray, columns: &[Field], settings: Settings) -> Result<RecordBatch> {
    let records = RecordOptions::new(settings)?;
    let converter = Converter::new(columns, columns, &records, settings)?;
    let (mut rows, mut cells, mut header) = (Rows::new(columns, &records)?, Cells::default(), None);
    for line in lines.iter().flatten().filter(|line| !converter.options.skips(line)) {
        cells.read_single(line, &converter.options.dialect);
        if converter.options.header && *header.get_or_insert(line) == line {
            converter.check_header(line, &cells)?;
        } else {
            converter.add(line, &cells, &mut rows)?;
        }
    }
    rows.finish()
}

/// One struct for each string.
pub fn from_csv(lines: &StringArray, columns: &[Field], options: &Options, conf: &SqlConf) -> Result<ArrayRef> {
    let settings = Settings { options, conf };
    let records = RecordOptions::for_function("from_csv", settings)?;
    let converter = Converter::new(columns, columns, &records, settings)?;
    let (mut rows, mut cells) = (Rows::new(columns, &records)?, Cells::default());
    for line in lines {
        match line {
            Some(line) => {
                cells.read_single(line, &converter.options.dialect);
                converter.add(line, &cells, &mut rows)?;
            }
            None => rows.add_null()?,
        }
    }
    rows.finish_structs()
}

impl Converter {
    fn new(all: &[Field], wanted: &[Field], records: &RecordOptions, settings: Settings) -> Result<Converter> {
        let options = CsvOptions::new(settings, false)?;
        let (all, wanted) = (records.without_corrupt(all), records.without_corrupt(wanted));
        if let Some(field) =
            all.iter().find(|field| field.data_type.is_nested() || field.data_type == DataType::Variant)
        {
            let message = format!("Unsupported data type \"{}\".", field.data_type.sql());
            return Err(Error::spark(Exception::UnsupportedOperation, "UNSUPPORTED_DATATYPE", message));
        }
        let prunes = settings.flag(
            "columnPruning",
            !options.multi_line && settings.conf.flag("spark.sql.csv.parser.columnPruning.enabled", true),
        )?;
        let positions: HashMap<_, _> = all.iter().enumerate().map(|(index, field)| (&field.name, index)).collect();
        let position = |(index, field): (usize, &Field)| {
            let cell =
                if all.get(index).is_some_and(|same| same.name == field.name) { index } else { positions[&field.name] };
            (cell, field.data_type.clone())
        };
        Ok(Converter {
            columns: wanted.iter().enumerate().map(position).collect(),
            width: (!prunes || wanted.len() == all.len()).then_some(all.len()),
            header: (!settings.flag("enforceSchema", true)?).then(|| (all.clone(), settings.conf.case_sensitive)),
            options,
        })
    }

    fn check_header(&self, record: &str, cells: &Cells) -> Result<()> {
        let Some((fields, case_sensitive)) = &self.header else { return Ok(()) };
        let agrees = |index: usize| {
            let (found, expected) = (cells.get(record, index).unwrap_or_default(), &*fields[index].name);
            found == expected || (!case_sensitive && found.to_lowercase() == expected.to_lowercase())
        };
        if self.width.is_none_or(|width| width == cells.len()) && self.columns.iter().all(|(cell, _)| agrees(*cell)) {
            return Ok(());
        }
        let names: Vec<_> = fields.iter().map(|field| &*field.name).collect();
        let message =
            format!("CSV header does not conform to the schema.\n Header: {record}\n Schema: {}", names.join(", "));
        Err(Error::spark(Exception::IllegalArgument, "", message))
    }

    fn add(&self, record: &str, cells: &Cells, rows: &mut Rows) -> Result<()> {
        cells.check(record)?;
        rows.add(record, |row| {
            let mut well_formed = self.width.is_none_or(|width| width == cells.len());
            for (index, (cell, data_type)) in self.columns.iter().enumerate() {
                if let Some(text) = self.options.value(cells.get(record, *cell)) {
                    well_formed &= self.convert(text, data_type, row.child(index)).is_some();
                }
            }
            row.close(true);
            well_formed
        })
    }

    fn convert(&self, text: &str, data_type: &DataType, out: &mut ColumnBuilder) -> Option<()> {
        match data_type {
            DataType::Float | DataType::Double if let Some(special) = self.options.special_float(text) => {
                out.push_float(special);
                Some(())
            }
            DataType::Decimal(..) => {
                self.options.scalars.parse(&self.options.locale.plain_decimal(text), data_type, out)
            }
            _ => self.options.scalars.parse(text, data_type, out),
        }
    }
}
