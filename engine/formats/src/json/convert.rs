//! From JSON values to typed columns.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kindling_types::time::MICROS_PER_SECOND;
use kindling_types::{DataType, Field, Result, SqlConf};

use super::{JsonOptions, Kind, Node, Source, Tape};
use crate::options::Settings;
use crate::records::{Mode, RecordOptions, Rows, malformed};
use crate::variant::VariantBuilder;
use crate::{Batches, ColumnBuilder, Options, Split};

/// A type, prepared for looking up names.
enum Target {
    Struct(Vec<(Arc<str>, Target)>, HashMap<Arc<str>, usize>),
    Array(Box<Target>),
    Map(Box<Target>),
    Scalar(DataType),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Whole,
    /// A value was appended, with nulls for the fields that failed.
    Partial,
    /// Nothing was appended.
    Failed,
}

struct Converter {
    options: JsonOptions,
    root: Target,
    /// Whether a string column keeps other values as they were written, as it does in files.
    keeps_source: bool,
}

pub(crate) fn read(split: &Split, columns: &[Field], settings: Settings) -> Result<Batches> {
    let converter = Converter::of_rows(columns, settings, true)?;
    let (mut source, mut tape) = (Source::open(split, &converter.options)?, Tape::default());
    Ok(Rows::new(columns, &converter.options.records)?
        .stream(move |rows| source.next(|record| converter.add(record, &mut tape, rows))))
}

pub(crate) fn parse_lines(records: &StringArray, columns: &[Field], settings: Settings) -> Result<RecordBatch> {
    let converter = Converter::of_rows(columns, settings, false)?;
    let (mut rows, mut tape) = (Rows::new(columns, &converter.options.records)?, Tape::default());
    records.iter().flatten().try_for_each(|record| converter.add(record, &mut tape, &mut rows))?;
    rows.finish()
}

/// One struct, array, map or variant for each string.
pub fn from_json(records: &StringArray, data_type: &DataType, options: &Options, conf: &SqlConf) -> Result<ArrayRef> {
    let (settings, mut tape) = (Settings { options, conf }, Tape::default());
    let modes = RecordOptions::for_function("from_json", settings)?;
    let options = JsonOptions::new(settings)?;
    let syntax = options.syntax;
    let records = records.iter().map(|record| record.filter(|text| !Tape::is_blank(text, syntax)));
    if let DataType::Struct(columns) = data_type {
        let (converter, mut rows) = (Converter::of_rows(columns, settings, false)?, Rows::new(columns, &modes)?);
        for record in records {
            match record {
                Some(text) => {
                    rows.add(text, |out| tape.parse(text, syntax).is_some_and(|node| converter.row(node, out)))?
                }
                None => rows.add_null()?,
            }
        }
        return rows.finish_structs();
    }
    let (converter, mut out) =
        (Converter { options, root: Target::new(data_type), keeps_source: false }, ColumnBuilder::new(data_type));
    for record in records {
        let outcome = record
            .and_then(|text| tape.parse(text, syntax))
            .map_or(Outcome::Failed, |node| converter.collection(node, &mut out));
        if let Some(text) = record.filter(|_| outcome != Outcome::Whole && modes.mode == Mode::FailFast) {
            return Err(malformed(text));
        }
        if outcome == Outcome::Failed {
            out.push_null();
        }
    }
    out.finish()
}

impl Target {
    fn new(data_type: &DataType) -> Target {
        match data_type {
            DataType::Struct(fields) => Target::Struct(
                fields.iter().map(|field| (field.name.clone(), Target::new(&field.data_type))).collect(),
                fields.iter().enumerate().map(|(index, field)| (field.name.clone(), index)).collect(),
            ),
            DataType::Array(element, _) => Target::Array(Box::new(Target::new(element))),
            DataType::Map(_, value, _) => Target::Map(Box::new(Target::new(value))),
            DataType::UserDefined(udt) => Target::new(&udt.sql_type),
            scalar => Target::Scalar(scalar.without_char()),
        }
    }
}

impl Converter {
    fn of_rows(columns: &[Field], settings: Settings, keeps_source: bool) -> Result<Converter> {
        let options = JsonOptions::new(settings)?;
        let root = Target::new(&DataType::structure(options.records.without_corrupt(columns)));
        Ok(Converter { options, root, keeps_source })
    }

    /// A record that is an array gives a row for each element.
    fn add(&self, record: &str, tape: &mut Tape, rows: &mut Rows) -> Result<()> {
        rows.add(record, |out| match tape.parse(record, self.options.syntax) {
            None => Tape::is_blank(record, self.options.syntax),
            Some(node) if node.kind() == Kind::Array && self.options.variant_column.is_none() => {
                node.items().all(|item| item.kind() == Kind::Object)
                    && node.items().filter(|item| !self.row(*item, out)).count() == 0
            }
            Some(node) => self.row(node, out),
        })
    }

    fn row(&self, node: Node, out: &mut ColumnBuilder) -> bool {
        match &self.root {
            Target::Struct(fields, _) if self.options.variant_column.is_some() => {
                let converted =
                    fields.first().is_none_or(|(_, target)| self.value(node, target, out.child(0)) == Outcome::Whole);
                out.close(true);
                converted
            }
            root => node.kind() == Kind::Object && self.value(node, root, out) == Outcome::Whole,
        }
    }

    /// A lone object stands for an array of one struct.
    fn collection(&self, node: Node, out: &mut ColumnBuilder) -> Outcome {
        match (&self.root, node.kind()) {
            (Target::Array(element), Kind::Object) if matches!(**element, Target::Struct(..)) => {
                let outcome = self.value(node, element, out.child(0));
                out.close(true);
                outcome
            }
            (root, _) => self.value(node, root, out),
        }
    }

    fn value(&self, node: Node, target: &Target, out: &mut ColumnBuilder) -> Outcome {
        let (before, mut outcome) = (out.rows(), Outcome::Whole);
        match (target, node.kind()) {
            (Target::Scalar(data_type), _) => {
                return self.scalar(node, data_type, out).map_or(Outcome::Failed, |()| Outcome::Whole);
            }
            (_, Kind::Null) => {
                out.push_null();
                return outcome;
            }
            (Target::Struct(fields, positions), Kind::Object) => {
                // Most records list their names in one order.
                let mut expected = 0;
                for (name, member) in node.members() {
                    let is_expected = fields.get(expected).is_some_and(|(field, _)| **field == *name);
                    let Some(index) = (if is_expected { Some(expected) } else { positions.get(&*name).copied() })
                    else {
                        continue;
                    };
                    let field = out.child(index);
                    if field.rows() > before {
                        field.truncate(before);
                    }
                    outcome = outcome.max(self.value(member, &fields[index].1, field).min(Outcome::Partial));
                    expected = index + 1;
                }
            }
            (Target::Array(element), Kind::Array) => {
                outcome = node.items().map(|item| self.value(item, element, out.child(0))).max().unwrap_or(outcome);
            }
            (Target::Map(value), Kind::Object) => {
                for (name, member) in node.members() {
                    let entries = out.child(0);
                    entries.child(0).push_bytes(&*name);
                    outcome = outcome.max(self.value(member, value, entries.child(1)));
                    entries.close(true);
                }
            }
            _ => return Outcome::Failed,
        }
        if outcome == Outcome::Failed {
            out.truncate(before)
        } else {
            out.close(true)
        }
        outcome
    }

    fn scalar(&self, node: Node, data_type: &DataType, out: &mut ColumnBuilder) -> Option<()> {
        let JsonOptions { scalars, syntax, locale, .. } = &self.options;
        match (data_type, node.kind()) {
            (DataType::Variant, _) => VariantBuilder::of_json(node).ok()?.push_to(out),
            (_, Kind::Null) => out.push_null(),
            (DataType::String, Kind::String) => out.push_bytes(&*node.text()),
            (DataType::String, _) if self.keeps_source => out.push_bytes(node.source()),
            (DataType::String, _) => {
                let mut text = String::new();
                node.write(&mut text);
                out.push_bytes(text);
            }
            (DataType::Boolean, Kind::True | Kind::False) => out.push_int((node.kind() == Kind::True).into()),
            (DataType::Byte, Kind::Integer) => {
                out.push_int(node.source().parse().ok().filter(|x| (-128..=255).contains(x))?)
            }
            (DataType::Float | DataType::Double, Kind::Float) if node.source().ends_with('F') => {
                out.push_float(node.double()?)
            }
            (DataType::Float | DataType::Double, Kind::String) if syntax.non_numbers => {
                out.push_float(node.double().filter(|x| !x.is_finite() && node.source().ends_with(['N', 'y', 'F']))?);
            }
            (_, Kind::Integer) if data_type.is_numeric() => scalars.parse(node.source(), data_type, out)?,
            (DataType::Float | DataType::Double | DataType::Decimal(..), Kind::Float) => {
                scalars.parse(node.source(), data_type, out)?
            }
            (DataType::Decimal(..), Kind::String) => {
                scalars.parse(&locale.plain_decimal(&node.text()), data_type, out)?
            }
            (DataType::Timestamp, Kind::Integer) => {
                out.push_int(node.source().parse::<i64>().ok()?.wrapping_mul(MICROS_PER_SECOND))
            }
            (DataType::Binary, Kind::String) => out.push_bytes(BASE64_STANDARD.decode(&*node.text()).ok()?),
            (DataType::Date, Kind::String) => {
                let text = node.text();
                out.push_int(
                    scalars
                        .parse_date(&text)
                        .or_else(|| text.parse().ok().filter(|_| scalars.reads_any_date()))?
                        .into(),
                );
            }
            (DataType::Boolean, _) => return None,
            (_, Kind::String) if !data_type.is_numeric() => scalars.parse(&node.text(), data_type, out)?,
            _ => return None,
        }
        Some(())
    }
}
