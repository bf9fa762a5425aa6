//! Column names from the first record, and types from all of them.

use itertools::Itertools;
use kindling_types::time::Pattern;
use kindling_types::{DataType, Field, Result, SqlConf, number};

use super::CsvOptions;
use super::source::Source;
use super::tokens::Cells;
use crate::Options;
use crate::options::Settings;
use crate::records::{Corpus, Sampler, scan};
use crate::scalar::{Locale, exact_decimal, guess_number, guess_wide_number, parse_boolean, widen};

/// Date patterns whose text can also be read as a timestamp without a pattern.
const TIMESTAMP_DATES: [&str; 7] = ["yyyy-MM-dd", "yyyy-M-d", "yyyy-M-dd", "yyyy-MM-d", "yyyy-MM", "yyyy-M", "yyyy"];

pub(crate) struct Guesser<'a> {
    options: &'a CsvOptions,
    /// None if dates are not looked for.
    date: Option<Pattern>,
    dates_are_timestamps: bool,

    pub(crate) types: Vec<DataType>,
}

pub(crate) fn infer(corpus: &Corpus, settings: Settings) -> Result<Vec<Field>> {
    let options = CsvOptions::new(settings, false)?;
    let mut guesser = Guesser::new(&options, settings)?;
    let wants_types = settings.flag("inferSchema", false)?;
    let (mut first, mut names) = (None, Vec::new());
    // Tells whether to go on.
    let mut visit = |record: &str, cells: &Cells, starts_file: bool, sampler: &mut Sampler| {
        cells.check(record)?;
        let first: &String = first.get_or_insert_with(|| {
            names = column_names(record, cells, &options, settings.conf);
            guesser.types = vec![DataType::Null; names.len()];
            record.to_owned()
        });
        let is_header = options.header && if options.multi_line { starts_file } else { record == first };
        if wants_types && sampler.takes_next() && !is_header {
            guesser.add(record, cells);
        }
        Ok(wants_types)
    };
    match corpus {
        Corpus::Files(partitions) => scan(partitions, settings, |split, sampler| {
            let (mut source, mut starts_file) = (Source::open(split, &options)?, true);
            while let Some(goes_on) =
                source.next(&options, |record, cells| visit(record, cells, starts_file, sampler))?
            {
                if !goes_on {
                    return Ok(false);
                }
                starts_file = false;
            }
            Ok(true)
        })?,
        Corpus::Strings(lines) => {
            let (mut cells, mut sampler) = (Cells::default(), Sampler::new(settings, 0)?);
            for (index, line) in lines.iter().flatten().filter(|line| !options.skips(line)).enumerate() {
                cells.read_single(line, &options.dialect);
                visit(line, &cells, index == 0, &mut sampler)?;
            }
        }
    }
    Ok(guesser.fields(names))
}

pub fn schema_of_csv(record: &str, options: &Options, conf: &SqlConf) -> Result<DataType> {
    let settings = Settings { options, conf };
    let (options, mut cells) = (CsvOptions::new(settings, false)?, Cells::default());
    cells.read_single(record, &options.dialect);
    let mut guesser = Guesser { types: vec![DataType::Null; cells.len()], ..Guesser::new(&options, settings)? };
    guesser.add(record, &cells);
    Ok(DataType::structure(guesser.fields((0..cells.len()).map(|index| format!("_c{index}")).collect())))
}

/// A name that is repeated gets its position.
pub(crate) fn column_names(record: &str, cells: &Cells, options: &CsvOptions, conf: &SqlConf) -> Vec<String> {
    let given = |index| options.value(cells.get(record, index)).filter(|name| options.header && !name.is_empty());
    let key = |name: &str| if conf.case_sensitive { name.to_owned() } else { name.to_lowercase() };
    let counts = (0..cells.len()).filter_map(given).map(key).counts();
    let name = |index| match given(index) {
        None => format!("_c{index}"),
        Some(name) if counts[&key(name)] > 1 => format!("{name}{index}"),
        Some(name) => name.to_owned(),
    };
    (0..cells.len()).map(name).collect()
}

impl<'a> Guesser<'a> {
    pub(crate) fn new(options: &'a CsvOptions, settings: Settings) -> Result<Guesser<'a>> {
        let date_format = settings.text("dateFormat", TIMESTAMP_DATES[0]);
        Ok(Guesser {
            options,
            date: settings.flag("preferDate", true)?.then(|| Pattern::for_parsing(&date_format)).transpose()?,
            dates_are_timestamps: settings.get("timestampFormat").is_none()
                && TIMESTAMP_DATES.contains(&date_format.as_str()),
            types: vec![],
        })
    }

    pub(crate) fn add(&mut self, record: &str, cells: &Cells) {
        for index in 0..self.types.len() {
            let so_far = &self.types[index];
            let Some(text) = self.options.value(cells.get(record, index)).filter(|text| !text.is_empty()) else {
                continue;
            };
            let found = self.guess(text, so_far);
            if found != *so_far {
                let mixes_date = (*so_far == DataType::Date || found == DataType::Date) && *so_far != DataType::Null;
                self.types[index] = if mixes_date && !self.dates_are_timestamps {
                    DataType::String
                } else {
                    widen(so_far.clone(), found)
                };
            }
        }
    }

    /// Tries the types in a fixed order, starting from the column's.
    fn guess(&self, text: &str, so_far: &DataType) -> DataType {
        let (options, scalars) = (self.options, &self.options.scalars);
        let (stage, number) = match so_far {
            DataType::String => return DataType::String,
            DataType::Null | DataType::Int | DataType::Long => (0, guess_number(text)),
            DataType::Decimal(..) => (0, guess_wide_number(text)),
            DataType::Double => (0, number::parse_double(text).map(|_| DataType::Double)),
            DataType::Date => (1, None),
            DataType::Timestamp => (2, None),
            _ => (3, None),
        };
        let local_whole = || {
            exact_decimal(&options.locale.plain_decimal(text)).filter(|found| matches!(found, DataType::Decimal(_, 0)))
        };
        match number {
            Some(DataType::Double) | None
                if stage == 0
                    && options.locale != Locale::DecimalPoint
                    && let Some(whole) = local_whole() =>
            {
                whole
            }
            Some(number) => number,
            None if stage == 0 && options.special_float(text).is_some() => DataType::Double,
            None if stage <= 1 && self.date.as_ref().is_some_and(|date| date.parse(text).is_ok()) => DataType::Date,
            None if stage <= 2 && scalars.parse_timestamp(text).is_some() => DataType::Timestamp,
            None if parse_boolean(text).is_some() => DataType::Boolean,
            None => DataType::String,
        }
    }

    pub(crate) fn fields(self, names: Vec<String>) -> Vec<Field> {
        let field =
            |(name, found)| Field::new(name, if found == DataType::Null { DataType::String } else { found }, true);
        names.into_iter().zip(self.types).map(field).collect()
    }
}
