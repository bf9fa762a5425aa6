//! The schema that fits all records.

use indexmap::IndexMap;
use kindling_types::{DataType, Field, Result, SqlConf};

use super::{JsonOptions, Kind, Node, Source, Tape};
use crate::Options;
use crate::options::Settings;
use crate::records::{Corpus, Mode, Sampler, malformed, scan};
use crate::scalar::{exact_decimal, widen};
use crate::shape::Shape;

struct Guesser {
    options: JsonOptions,
    primitives_as_string: bool,
    prefers_decimal: bool,
    infers_timestamps: bool,
}

pub(crate) fn infer(corpus: &Corpus, settings: Settings) -> Result<Vec<Field>> {
    let guesser = Guesser::new(settings)?;
    let JsonOptions { syntax, records, variant_column, .. } = &guesser.options;
    if let Some(name) = variant_column {
        return Ok(vec![Field::new(name.as_str(), DataType::Variant, true)]);
    }
    let (mut shape, mut tape) = (Shape::Struct(IndexMap::new()), Tape::default());
    let mut visit = |record: &str, sampler: &mut Sampler| {
        if !sampler.takes_next() || Tape::is_blank(record, *syntax) {
            return Ok(());
        }
        match tape.parse(record, *syntax) {
            Some(node) if holds_rows(node) => guesser.add_rows(node, &mut shape),
            _ if records.mode == Mode::FailFast => return Err(malformed(record)),
            _ if records.mode == Mode::Permissive => {
                shape.field(&records.corrupt_column, 0).add(DataType::String, widen)
            }
            _ => {}
        }
        Ok(())
    };
    match corpus {
        Corpus::Files(partitions) => scan(partitions, settings, |split, sampler| {
            let mut source = Source::open(split, &guesser.options)?;
            while source.next(|record| visit(record, sampler))? {}
            Ok(true)
        })?,
        Corpus::Strings(records) => {
            let mut sampler = Sampler::new(settings, 0)?;
            records.iter().flatten().try_for_each(|record| visit(record, &mut sampler))?;
        }
    }
    Ok(shape.into_columns(settings.flag("dropFieldIfAllNull", false)?))
}

pub fn schema_of_json(record: &str, options: &Options, conf: &SqlConf) -> Result<DataType> {
    let settings = Settings { options, conf };
    let (guesser, mut shape) = (Guesser::new(settings)?, Shape::default());
    if !Tape::is_blank(record, guesser.options.syntax) {
        guesser
            .add(Tape::default().parse(record, guesser.options.syntax).ok_or_else(|| malformed(record))?, &mut shape);
    }
    let empty = match &shape {
        Shape::Struct(_) => DataType::structure([]),
        Shape::Array(element) if matches!(**element, Shape::Struct(_)) => {
            DataType::array(DataType::structure([]), true)
        }
        _ => DataType::String,
    };
    Ok(shape.into_type(settings.flag("dropFieldIfAllNull", false)?).unwrap_or(empty))
}

fn holds_rows(node: Node) -> bool {
    match node.kind() {
        Kind::Array => node.items().all(holds_rows),
        kind => matches!(kind, Kind::Object | Kind::Null),
    }
}

impl Guesser {
    fn new(settings: Settings) -> Result<Guesser> {
        Ok(Guesser {
            options: JsonOptions::new(settings)?,
            primitives_as_string: settings.flag("primitivesAsString", false)?,
            prefers_decimal: settings.flag("prefersDecimal", false)?,
            infers_timestamps: settings.flag("inferTimestamp", false)?,
        })
    }

    fn add_rows(&self, node: Node, shape: &mut Shape) {
        if node.kind() == Kind::Array {
            node.items().for_each(|item| self.add_rows(item, shape))
        } else {
            self.add(node, shape)
        }
    }

    fn add(&self, node: Node, shape: &mut Shape) {
        match node.kind() {
            Kind::Object if shape.become_struct() => {
                node.members()
                    .enumerate()
                    .for_each(|(index, (name, member))| self.add(member, shape.field(&name, index)));
            }
            Kind::Array if let Some(element) = shape.become_array() => {
                node.items().for_each(|item| self.add(item, element))
            }
            Kind::Object | Kind::Array => {}
            _ => shape.add(self.guess(node), widen),
        }
    }

    fn guess(&self, node: Node) -> DataType {
        let text = node.source();
        match node.kind() {
            Kind::Null => DataType::Null,
            Kind::String if text.is_empty() => DataType::Null,
            Kind::String
                if self.prefers_decimal
                    && let Some(decimal) = exact_decimal(&self.options.locale.plain_decimal(text)) =>
            {
                decimal
            }
            Kind::String if self.infers_timestamps && self.options.scalars.parse_timestamp(&node.text()).is_some() => {
                DataType::Timestamp
            }
            Kind::String => DataType::String,
            _ if self.primitives_as_string => DataType::String,
            Kind::Integer if text.len() < 19 || text.parse::<i64>().is_ok() => DataType::Long,
            Kind::Float if !self.prefers_decimal => DataType::Double,
            Kind::Integer | Kind::Float => exact_decimal(text).unwrap_or(DataType::Double),
            _ => DataType::Boolean,
        }
    }
}
