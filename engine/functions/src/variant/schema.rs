//! The type that a variant's values have.

use std::collections::BTreeMap;

use arrow::array::{ArrayRef, AsArray};
use itertools::Itertools;
use kindling_formats::variant::{Content, Variant};
use kindling_formats::widen;
use kindling_types::quote_if_needed;

use super::variant_at;
use crate::aggregate::{Fold, folding};
use crate::prelude::*;
use crate::table::aggregate;

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("schema_of_variant", &[P::Variant])
            .returns(T::String)
            .row(|row| Ok(text(&type_of(variant_at(row, 0)?)?).into())),
        aggregate("schema_of_variant_agg", &[P::Variant])
            .returns(T::String)
            .never_null()
            .aggregates(|call| folding(Merged, call)),
    ]
}

struct Merged;

impl Fold for Merged {
    type State = Option<T>;
    type Rows = ArrayRef;

    fn rows(&self, args: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(args[0].clone())
    }

    fn add(&self, state: &mut Option<T>, rows: &ArrayRef, row: usize) -> Result<()> {
        self.merge(state, Some(type_of(Variant::at(rows.as_struct(), row)?)?))
    }

    fn merge(&self, state: &mut Option<T>, later: Option<T>) -> Result<()> {
        *state = state.take().into_iter().chain(later).reduce(merge);
        Ok(())
    }

    fn result(&self, state: &mut Option<T>) -> Result<Value> {
        Ok(text(state.as_ref().unwrap_or(&T::Null)).into())
    }
}

fn type_of(variant: Variant) -> Result<T> {
    Ok(match variant.content()? {
        Content::Scalar(_, data_type) => data_type,
        Content::Array(items) => T::array(items.into_iter().map(type_of).fold_ok(T::Null, merge)?, true),
        Content::Object(members) => T::Struct(
            members
                .into_iter()
                .map(|(name, member)| Ok(Field::new(name, type_of(member)?, true)))
                .collect::<Result<_>>()?,
        ),
    })
}

/// Types that have nothing in common stay `VARIANT`.
fn merge(a: T, b: T) -> T {
    match (a, b) {
        (a, b) if a == b => a,
        (T::Null, other) | (other, T::Null) => other,
        (T::Array(a, _), T::Array(b, _)) => T::array(merge((*a).clone(), (*b).clone()), true),
        (T::Struct(a), T::Struct(b)) => {
            let mut fields = BTreeMap::new();
            for field in a.iter().chain(b.iter()) {
                let known = fields.remove(&field.name).unwrap_or(T::Null);
                fields.insert(field.name.clone(), merge(known, field.data_type.clone()));
            }
            T::structure(fields.into_iter().map(|(name, data_type)| Field::new(name, data_type, true)))
        }
        (a, b) => Some(widen(a, b)).filter(|wider| *wider != T::String).unwrap_or(T::Variant),
    }
}

fn text(data_type: &T) -> String {
    match data_type {
        T::Array(element, _) => format!("ARRAY<{}>", text(element)),
        T::Struct(fields) => {
            format!(
                "OBJECT<{}>",
                fields
                    .iter()
                    .map(|field| format!("{}: {}", quote_if_needed(&field.name), text(&field.data_type)))
                    .join(", ")
            )
        }
        other => other.sql(),
    }
}
