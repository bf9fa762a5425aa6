//! Reads a whole table once, and decides how each column is to be read.

use itertools::Itertools;
use kindling_types::{DataType, Result, quote_identifier};

use super::cells::{Column, plain_type};
use super::code::{Line, literal};
use super::layout::Layout;
use crate::Split;
use crate::csv::{CsvOptions, Guesser, Source, column_names};

/// What starts a last row that is not data.
const FOOTERS: [&str; 8] = ["total", "totals", "grand total", "sum", "합계", "총계", "summe", "```"];

#[derive(Default)]
struct Survey {
    /// The first record, and the names that Spark makes of it.
    first: Vec<String>,
    names: Vec<String>,
    columns: Vec<Column>,
    /// What `inferSchema` would find.
    inferred: Vec<DataType>,
    /// A possible footer's row and cells, which count as data only if more follows.
    footer: Option<(usize, Vec<String>)>,
    footer_recurs: bool,
    first_long_row: Option<usize>,
    has_open_quote: bool,
    has_escapes: bool,
    has_padding: bool,
    has_empty_rows: bool,
}

/// How a column is read: its type, and the SQL that makes it from text if Spark's reader cannot.
struct Reading {
    data_type: DataType,
    sql: Option<String>,
}

/// In a folder the other files may differ, so there the types are left to Spark.
pub fn examine(split: &Split, layout: &Layout, is_folder: bool, line: &mut Line) -> Result<()> {
    if layout.separator != "," {
        line.option("sep", layout.separator);
    }
    line.assume("header", "true");
    let mut survey = Survey::of(split, layout, line)?;
    if survey.has_open_quote && !line.options.contains_key("multiline") {
        line.flag("multiLine");
        survey = Survey::of(split, layout, line)?;
    }
    let has_header = survey.find_header(line);
    if has_header && layout.skipped == 0 {
        line.flag("header");
    }
    survey.set_dialect(line);
    if is_folder {
        line.flag("inferSchema");
        return Ok(());
    }
    let footer = survey.footer.take().map(|(row, cells)| (row, cells[0].clone()));
    let mut readings: Vec<_> =
        (0..survey.columns.len()).map(|index| survey.reading(index, layout.separator, line)).collect();
    let names: Vec<_> = survey.names.iter().map(|name| quote_identifier(name)).collect();
    if let Some(Reading { data_type, sql: sql @ None }) =
        readings.first_mut().filter(|first| footer.is_some() && first.data_type != DataType::String)
    {
        *sql = Some(format!("cast({} AS {data_type})", names[0]));
    }
    let stored = readings
        .iter()
        .map(|reading| if reading.sql.is_some() { DataType::String } else { reading.data_type.clone() })
        .collect_vec();
    if has_header && layout.skipped == 0 && stored == survey.inferred {
        line.flag("inferSchema");
    } else {
        line.option(
            "schema",
            &names.iter().zip(&stored).map(|(name, data_type)| format!("{name} {data_type}")).join(", "),
        );
    }
    if layout.skipped > 0 {
        line.then("offset", vec![(layout.skipped + usize::from(has_header)).to_string()]);
        line.note(format!(
            "The table starts at row {}. What is above it (“{}”) is skipped.",
            layout.skipped + 1,
            layout.title
        ));
    }
    if survey.has_empty_rows {
        line.then("dropna", vec!["how=\"all\"".into()]);
    }
    if let Some((row, label)) = footer {
        line.then("where", vec![literal(&format!("{} IS DISTINCT FROM '{label}'", names[0]))]);
        line.note(format!("The last row, {row}, starts with “{label}” and is not data. It is left out."));
    }
    let is_blank = |index: usize| {
        survey.columns[index].cells + survey.columns[index].gaps.len() == 0 && survey.first[index].is_empty()
    };
    if readings.iter().any(|reading| reading.sql.is_some()) || (0..names.len()).any(is_blank) {
        let select = |index: usize| {
            readings[index]
                .sql
                .as_ref()
                .map_or_else(|| names[index].clone(), |sql| format!("{sql} AS {}", names[index]))
        };
        line.then(
            "selectExpr",
            (0..names.len()).filter(|index| !is_blank(*index)).map(|index| literal(&select(index))).collect(),
        );
    }
    Ok(())
}

impl Survey {
    fn of(split: &Split, layout: &Layout, line: &Line) -> Result<Survey> {
        let options = CsvOptions::new(line.settings(), false)?;
        let (mut source, mut guesser) = (Source::open(split, &options)?, Guesser::new(&options, line.settings())?);
        let (mut survey, mut row) = (Survey::default(), 0);
        let paddings = [format!("{} ", layout.separator), format!(" {}", layout.separator)];
        let mut visit = |record: &str, cells: &crate::csv::Cells| {
            row += 1;
            survey.has_open_quote |= cells.is_open;
            survey.has_escapes |= record.contains('"') && cells.texts(record).any(|cell| cell.contains(['"', '\\']));
            let mut unquoted = record.split('"').step_by(2);
            survey.has_padding |= record.trim_matches(' ').len() < record.len()
                || unquoted.any(|part| paddings.iter().any(|x| part.contains(x.as_str())));
            if row == layout.skipped + 1 {
                survey.first = cells.texts(record).map(str::to_owned).collect();
                survey.names = column_names(record, cells, &options, &line.conf);
                survey.columns.resize_with(cells.len(), Column::default);
                guesser.types = vec![DataType::Null; cells.len()];
            } else if row > layout.skipped {
                guesser.add(record, cells);
                survey.add(cells.texts(record), row);
            }
            Ok(())
        };
        while source.next(&options, &mut visit)?.is_some() {}
        if survey.footer_recurs {
            survey.count_footer();
        }
        survey.inferred = guesser.fields(survey.names.clone()).into_iter().map(|field| field.data_type).collect();
        Ok(survey)
    }

    fn add<'a>(&mut self, cells: impl Iterator<Item = &'a str> + Clone, row: usize) {
        if cells.clone().all(str::is_empty) {
            self.has_empty_rows = true;
            return;
        }
        self.count_footer();
        if cells.clone().next().is_some_and(|first| FOOTERS.iter().any(|label| label.eq_ignore_ascii_case(first))) {
            self.footer = Some((row, cells.map(str::to_owned).collect()));
        } else {
            self.count(cells, row);
        }
    }

    fn count_footer(&mut self) {
        if let Some((row, cells)) = self.footer.take() {
            self.footer_recurs = true;
            self.count(cells.iter().map(String::as_str), row);
        }
    }

    fn count<'a>(&mut self, mut cells: impl Iterator<Item = &'a str>, row: usize) {
        self.columns.iter_mut().zip(&mut cells).for_each(|(column, cell)| column.add(cell, row));
        if cells.any(|extra| !extra.is_empty()) {
            self.first_long_row.get_or_insert(row);
        }
    }

    /// The first record is data if, in every column of numbers or dates, it has one too. Years may be names.
    fn find_header(&mut self, line: &mut Line) -> bool {
        let typed = self
            .columns
            .iter()
            .zip(&self.first)
            .filter(|(column, _)| !matches!(column.plain, DataType::String | DataType::Null))
            .collect_vec();
        let is_year = |cell: &str| cell.parse().is_ok_and(|year: i32| (1900..2100).contains(&year));
        if typed.iter().all(|(column, cell)| is_year(cell) && !is_year(&column.first))
            || typed.iter().any(|(_, cell)| plain_type(cell) == DataType::String)
        {
            return true;
        }
        line.note(
            "The first row looks like data, so the columns are numbered. If it holds their names, add header=True."
                .into(),
        );
        self.names = (0..self.names.len()).map(|index| format!("_c{index}")).collect();
        self.columns.iter_mut().zip(&self.first).for_each(|(column, cell)| column.add(cell, 1));
        false
    }

    fn set_dialect(&self, line: &mut Line) {
        if self.has_escapes && line.options["escape"] == "\"" {
            line.option("escape", "\"");
        }
        if self.has_padding {
            line.flag("ignoreLeadingWhiteSpace");
            line.flag("ignoreTrailingWhiteSpace");
        }
        if self.has_open_quote {
            line.note(
                "A quote is never closed, so the rest of the file becomes one cell. Close it in the file.".into(),
            );
        }
        if let Some(row) = self.first_long_row {
            line.note(format!("Row {row} has more cells than the header, and Spark drops the extra ones. A cell with the separator in it needs quotes."));
        }
    }

    fn reading(&self, index: usize, separator: &str, line: &mut Line) -> Reading {
        let (column, name) = (&self.columns[index], &self.names[index]);
        let text = column.gaps.iter().fold(quote_identifier(name), |text, gap| format!("nullif({text}, '{gap}')"));
        let mut note = |problem: String| line.note(format!("Column {name}: {problem}"));
        let found = if column.cells == 0 || column.has_codes {
            None
        } else {
            self.as_number(column, &text, separator, &mut note).or_else(|| self.as_date(column, &text, &mut note))
        };
        let reading = found.unwrap_or_else(|| match &column.plain {
            plain @ (DataType::Date | DataType::Timestamp | DataType::Boolean) => {
                Reading::cast(column, &text, plain.clone())
            }
            _ => Reading { data_type: DataType::String, sql: None },
        });
        let names_date = ["date", "day", "time", "날짜", "일자"].iter().any(|word| name.to_lowercase().contains(word));
        match (&reading.data_type, &column.first_odd) {
            (DataType::String, _) if column.has_codes => {
                note("it stays text, since a number would lose leading zeros or a plus sign.".into())
            }
            (DataType::String, Some((_, odd))) if column.measures * 2 > column.cells => {
                note(format!("values such as “{odd}” have a unit or symbol, so it stays text."))
            }
            (DataType::String, Some((row, odd))) if column.numbers * 2 >= column.cells => {
                note(format!("“{odd}” in row {row} is not a number, so it stays text."))
            }
            (DataType::String, _)
                if column.dates * 2 > column.cells.min(1000) && column.date_patterns().0.is_empty() =>
            {
                note("its dates are not all written in one way, so it stays text.".into());
            }
            (DataType::String, _) if column.has_lookalikes => {
                note(
                    "it has no-break spaces or letters stored in pieces, so it may not equal text that looks the same."
                        .into(),
                );
            }
            (DataType::String, _) => {}
            _ if !column.gaps.is_empty() => note(format!("“{}” is read as null.", column.gaps.join("”, “"))),
            _ if names_date && column.first.parse().is_ok_and(|days: f64| (20_000.0..60_000.0).contains(&days)) => {
                note(format!(
                    "{} may be a spreadsheet's serial date, which counts days from 1899-12-30. It stays a number.",
                    column.first
                ));
            }
            _ => {}
        }
        reading
    }

    fn as_number(
        &self,
        column: &Column,
        text: &str,
        separator: &str,
        note: &mut impl FnMut(String),
    ) -> Option<Reading> {
        let clearly = |commas: bool| {
            self.columns.iter().any(|other| {
                other.point.is_none() == commas && other.comma.is_some() == commas && other.point != other.comma
            })
        };
        let commas = match (column.point, column.comma) {
            // 1.234 and 1,234 may be either, and the other columns tell which.
            (Some(point), Some(comma)) if point != comma && clearly(true) == clearly(false) => {
                let is_plain = column.plain.is_numeric();
                if !is_plain || separator == ";" {
                    let choice = if is_plain { "The point is read as a decimal point" } else { "It stays text" };
                    note(format!(
                        "in values such as “{}” the mark may start decimals or group thousands. {choice}.",
                        column.first
                    ));
                }
                is_plain.then_some(false)?
            }
            (Some(point), Some(comma)) => point != comma && clearly(true),
            (point, comma) => point.is_none() && comma.is_some(),
        };
        if column.plain.is_numeric() && !commas {
            return Some(Reading::cast(column, text, column.plain.clone()));
        }
        let has_fraction = if commas { column.comma } else { column.point }?;
        // Without decimals, these could as well be telephone numbers or network addresses.
        if !has_fraction && (column.has_plain_spaces || (commas && separator == ",")) {
            note(format!(
                "values such as “{}” may be numbers with grouped thousands, or codes. It stays text.",
                column.first
            ));
            return None;
        }
        if commas && separator == "," {
            note("its commas are read as decimal commas.".into());
        }
        let mut sql = if commas { format!("translate({text}, ',.', '.')") } else { format!("replace({text}, ',')") };
        if column.is_decorated {
            sql = format!("regexp_replace(translate({sql}, '−() \u{a0}\u{202f}’', '--'), '^(.+)-$', '-$1')");
        }
        let whole = [(9, DataType::Int), (18, DataType::Long)]
            .into_iter()
            .find(|(digits, _)| column.digits <= *digits && !has_fraction);
        let data_type =
            whole.map_or(if has_fraction { DataType::Double } else { DataType::Decimal(38, 0) }, |found| found.1);
        Some(Reading { sql: Some(format!("cast({sql} AS {data_type})")), data_type })
    }

    fn as_date(&self, column: &Column, text: &str, note: &mut impl FnMut(String)) -> Option<Reading> {
        let (mut patterns, has_time) = column.date_patterns();
        if column.plain != DataType::String {
            return None;
        }
        if let [day_first, month_first] = patterns[..] {
            let settled = self
                .columns
                .iter()
                .filter_map(|other| other.date_patterns().0.into_iter().exactly_one().ok()?.get(..3));
            let Ok(order) = settled
                .filter(|order| day_first.starts_with(order) || month_first.starts_with(order))
                .all_equal_value()
            else {
                note(format!(
                    "in dates such as “{}” the day may be first or second, so it stays text. Use to_date or to_timestamp with '{day_first}' or '{month_first}'.",
                    column.first
                ));
                return None;
            };
            patterns.retain(|pattern| pattern.starts_with(order));
        }
        let pattern = patterns.first()?;
        if pattern.contains("yy") && !pattern.contains("yyyy") {
            note(format!("the last number of “{}” is read as a year from 2000 to 2099.", column.first));
        }
        let data_type = if has_time { DataType::Timestamp } else { DataType::Date };
        Some(Reading { sql: Some(format!("to_{data_type}({text}, '{pattern}')")), data_type })
    }
}

impl Reading {
    /// Spark's reader does this itself, unless words stand for missing values or infinity.
    fn cast(column: &Column, text: &str, data_type: DataType) -> Reading {
        Reading {
            sql: (column.is_decorated || !column.gaps.is_empty()).then(|| format!("cast({text} AS {data_type})")),
            data_type,
        }
    }
}
