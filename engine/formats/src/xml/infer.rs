//! The schema that fits all rows.

use indexmap::IndexMap;
use itertools::Itertools;
use kindling_types::time::Pattern;
use kindling_types::{DataType, Field, Result, SqlConf};

use roxmltree::Node;

use super::{Part, XmlOptions, parse};
use crate::Options;
use crate::options::Settings;
use crate::records::{Corpus, Sampler, scan};
use crate::scalar::{ScalarFormat, exact_decimal, guess_number, parse_boolean, widen};
use crate::shape::Shape;

struct Guesser {
    options: XmlOptions,
    scalars: ScalarFormat,
    /// None if dates are not looked for.
    date: Option<Pattern>,
    wants_types: bool,
    prefers_decimal: bool,
}

pub(crate) fn infer(corpus: &Corpus, settings: Settings) -> Result<Vec<Field>> {
    let (guesser, mut shape) = (Guesser::new(XmlOptions::new(settings)?, settings)?, Shape::Struct(IndexMap::new()));
    let mut visit = |row: Node, sampler: &mut Sampler| {
        if sampler.takes_next() {
            guesser.add(Part::Element(row), &mut shape);
        }
        Ok(())
    };
    match corpus {
        Corpus::Files(partitions) => {
            XmlOptions::for_files(settings)?;
            scan(partitions, settings, |split, sampler| {
                guesser.options.each_row(split, |row| visit(row, sampler)).map(|()| true)
            })?;
        }
        Corpus::Strings(records) => {
            let mut sampler = Sampler::new(settings, 0)?;
            records
                .iter()
                .flatten()
                .try_for_each(|record| visit(parse(record.trim())?.root_element(), &mut sampler))?;
        }
    }
    Ok(shape.into_columns(false))
}

pub fn schema_of_xml(record: &str, options: &Options, conf: &SqlConf) -> Result<DataType> {
    let (settings, mut shape) = (Settings { options, conf }, Shape::Struct(IndexMap::new()));
    Guesser::new(XmlOptions::new(settings)?, settings)?
        .add(Part::Element(parse(record.trim())?.root_element()), &mut shape);
    Ok(DataType::structure(shape.into_columns(false)))
}

impl Guesser {
    fn new(options: XmlOptions, settings: Settings) -> Result<Guesser> {
        Ok(Guesser {
            options,
            scalars: ScalarFormat::for_reading(settings)?,
            date: settings
                .flag("preferDate", true)?
                .then(|| Pattern::for_parsing(&settings.text("dateFormat", "yyyy-MM-dd")))
                .transpose()?,
            wants_types: settings.flag("inferSchema", true)?,
            prefers_decimal: settings.flag("prefersDecimal", false)?,
        })
    }

    /// A single value fits an array, and plain text fits a struct as its value field.
    fn add(&self, part: Part, shape: &mut Shape) {
        let value_tag = &self.options.value_tag;
        match (part, &mut *shape) {
            (_, Shape::Array(element)) => self.add(part, element),
            (Part::Element(element), _) if self.options.has_fields(element) => {
                if let Shape::Scalar(plain) = shape {
                    let value = (*plain != DataType::Null).then(|| (value_tag.clone(), Shape::Scalar(plain.clone())));
                    *shape = Shape::Struct(value.into_iter().collect());
                }
                let parts = self.options.parts(element);
                let counts = parts.iter().counts_by(|(name, _)| name);
                for (index, (name, part)) in parts.iter().enumerate() {
                    let field = shape.field(name, index);
                    if counts[name] > 1 && !matches!(field, Shape::Array(_)) {
                        *field = Shape::Array(Box::new(std::mem::take(field)));
                    }
                    self.add(*part, field);
                }
            }
            (_, Shape::Scalar(_)) => shape.add(self.guess(part), widen),
            _ if self.guess(part) == DataType::Null => {}
            _ => self.add(part, shape.field(value_tag, 0)),
        }
    }

    fn guess(&self, part: Part) -> DataType {
        let Some(text) = self.options.text(part).filter(|text| !text.is_empty()) else { return DataType::Null };
        match guess_number(text).filter(|_| !text.ends_with(['d', 'D', 'f', 'F'])) {
            _ if !self.wants_types => DataType::String,
            Some(DataType::Int | DataType::Long) => DataType::Long,
            Some(_) => exact_decimal(text).filter(|_| self.prefers_decimal).unwrap_or(DataType::Double),
            None if parse_boolean(text).is_some() => DataType::Boolean,
            None if self.date.as_ref().is_some_and(|date| date.parse(text).is_ok()) => DataType::Date,
            None if self.scalars.parse_timestamp(text).is_some() => DataType::Timestamp,
            None => DataType::String,
        }
    }
}
