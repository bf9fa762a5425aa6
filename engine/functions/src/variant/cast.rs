//! Casts to and from `VARIANT`.

use arrow::array::{Array, ArrayRef, AsArray};
use kindling_formats::ColumnBuilder;
use kindling_formats::variant::{Content, Variant, VariantBuilder};
use kindling_types::time::Zone;

use crate::cast::{Converter, value_text};
use crate::errors::runtime;
use crate::prelude::*;
use crate::{CastMode, can_cast};

pub(crate) fn cast_to_variant(array: &ArrayRef, from: &T) -> Result<ArrayRef> {
    let mut out = ColumnBuilder::new(&T::Variant);
    for value in (0..array.len()).map(|row| Value::at(array, row)) {
        let mut builder = VariantBuilder::default();
        encode(&mut builder, &value, from)?;
        if value.is_null() { out.push_null() } else { builder.push_to(&mut out) }
    }
    out.finish()
}

pub(crate) fn cast_from_variant(array: &ArrayRef, to: &T, mode: CastMode, conf: &SqlConf) -> Result<ArrayRef> {
    let mut out = ColumnBuilder::new(to);
    for row in 0..array.len() {
        if array.is_null(row) {
            out.push_null()
        } else {
            append(Variant::at(array.as_struct(), row)?, to, mode != CastMode::Try, conf, &mut out)?
        }
    }
    out.finish()
}

/// A variant that is held as a value.
pub(crate) fn held(value: &Value) -> Result<Variant<'_>> {
    let Some([Value::Binary(value), Value::Binary(metadata)]) = value.as_list() else {
        return Err(Error::internal("a variant has two parts"));
    };
    Variant::new(value, metadata)
}

pub(super) fn encode(builder: &mut VariantBuilder, value: &Value, data_type: &T) -> Result<()> {
    match (value, data_type) {
        (Value::List(_), T::Variant) => builder.variant(held(value)?),
        (Value::List(items), T::Array(element, _)) => {
            builder.array(items.iter(), |builder, item| encode(builder, item, element))
        }
        (Value::List(values), T::Struct(fields)) => {
            let members =
                fields.iter().zip(values.iter()).map(|(field, value)| (&field.name, (value, &field.data_type)));
            builder.object(members, |builder, (value, data_type)| encode(builder, value, data_type))
        }
        (Value::List(entries), T::Map(_, value_type, _)) => {
            let members =
                entries.iter().filter_map(Value::as_list).map(|pair| (pair[0].as_str().unwrap_or_default(), &pair[1]));
            builder.object(members, |builder, value| encode(builder, value, value_type))
        }
        _ => builder.scalar(value, data_type),
    }
}

/// Appends the variant as a value of type `to`. Unless this `raises`, a part that does not fit is null.
pub(super) fn append(variant: Variant, to: &T, raises: bool, conf: &SqlConf, out: &mut ColumnBuilder) -> Result<()> {
    let json = || {
        let mut text = String::new();
        variant.write_json(&mut text, Zone::of(conf)?).map(|()| text)
    };
    if *to == T::Variant {
        let mut builder = VariantBuilder::default();
        return builder.variant(variant).map(|()| builder.push_to(out));
    }
    let part = |variant, to, out: &mut ColumnBuilder| append(variant, to, raises, conf, out);
    let converted = match (variant.content()?, to) {
        (Content::Scalar(Value::Null, _), _) => Some(Value::Null),
        (Content::Scalar(value, from), _) if from == *to => Some(value),
        (Content::Scalar(value, from), T::String) => Some(value_text(&value, &from, conf)?.into()),
        (Content::Scalar(Value::String(text), _), T::Binary) => Some(Value::Binary(text.as_bytes().into())),
        (Content::Scalar(value, from), _) if can_cast(&from, to, CastMode::Ansi) => {
            Some(Converter::new(&from, to, CastMode::Try, conf)?.convert(&value)?).filter(|value| !value.is_null())
        }
        (_, T::String) => Some(json()?.into()),
        (Content::Array(items), T::Array(element, _)) => {
            return items.into_iter().try_for_each(|item| part(item, element, out.child(0))).map(|()| out.close(true));
        }
        (Content::Object(members), T::Map(_, value, _)) => {
            for (name, member) in members {
                out.child(0).child(0).push_bytes(name);
                part(member, value, out.child(0).child(1))?;
                out.child(0).close(true);
            }
            out.close(true);
            return Ok(());
        }
        (Content::Object(members), T::Struct(fields)) => {
            for (index, field) in fields.iter().enumerate() {
                if let Some((_, member)) = members.iter().find(|(name, _)| *name == &*field.name) {
                    part(*member, &field.data_type, out.child(index))?;
                }
            }
            out.close(true);
            return Ok(());
        }
        _ => None,
    };
    if converted.is_none() && raises {
        let message = format!(
            "The variant value `{}` cannot be cast into `\"{}\"`. Please use `try_variant_get` instead.",
            json()?,
            to.sql()
        );
        return Err(runtime("INVALID_VARIANT_CAST", message));
    }
    out.push_value(&converted.into());
    Ok(())
}
