//! Functions that give a changed copy of a variant.

use std::collections::BTreeMap;

use arrow::array::ArrayRef;
use kindling_formats::variant::{Content, Variant, VariantBuilder};

use super::path::{self, Step};
use super::{build, cannot_cast, cast, variant_at};
use crate::errors::{check_size, runtime};
use crate::prelude::*;
use crate::{CastMode, can_cast};

/// A variant, opened only as far as it is changed.
enum Tree<'a> {
    Closed(Variant<'a>),
    New(Value, &'a T),
    Array(Vec<Tree<'a>>),
    Object(BTreeMap<&'a str, Tree<'a>>),
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Set,
    /// Sets only what exists.
    Replace,
    Insert,
    Append,
    Delete,
}

pub(super) fn functions() -> Vec<Function> {
    let writing = |name| scalar(name, &[P::Variant, P::String, P::Any]).rule(written_type);
    let setting =
        |name| Function { params: &[P::Variant, P::String, P::Any, P::Boolean], ..writing(name) }.defaults(&["true"]);
    let rows = [setting("variant_set"), writing("variant_insert"), writing("variant_array_append")]
        .map(|row| row.kernel(write));
    let tries = rows.iter().zip(["try_variant_set", "try_variant_insert", "try_variant_array_append"]);
    let mut all: Vec<_> = tries.map(|(row, name)| row.renamed(name).nullable()).collect();
    all.extend(rows);
    all.push(scalar("variant_delete", &[P::Variant, P::String]).variadic(2).sees_nulls().kernel(delete));
    all.push(scalar("variant_strip_nulls", &[P::Variant, P::Boolean]).defaults(&["true"]).kernel(|args| {
        build(args, |row, out| {
            let mut tree = Tree::Closed(variant_at(row, 0)?);
            tree.strip_nulls(row.bool(1))?;
            tree.finish(out)
        })
    }));
    all
}

fn written_type(call: &mut Call) -> Result<T> {
    let given = call.data_type(2);
    if can_cast(given, &T::Variant, CastMode::Ansi) {
        Ok(T::Variant)
    } else {
        Err(cannot_cast(call, given, &T::Variant))
    }
}

fn steps_of(row: &Row, index: usize, change: Change) -> Result<Vec<Step>> {
    const MAX_DEPTH: usize = 1000;
    let steps = path::parse(row.str(index))
        .filter(|steps| (change == Change::Append || !steps.is_empty()) && steps.len() <= MAX_DEPTH);
    steps.ok_or_else(|| path::invalid("INVALID_VARIANT_PATH", row))
}

fn write(args: &Args) -> Result<ArrayRef> {
    build(args, |row, out| {
        let change = match row.name.trim_start_matches("try_") {
            "variant_insert" => Change::Insert,
            "variant_array_append" => Change::Append,
            _ if row.bool(3) => Change::Set,
            _ => Change::Replace,
        };
        let (steps, mut tree) = (steps_of(row, 1, change)?, Tree::Closed(variant_at(row, 0)?));
        match tree.change(&steps, change, Tree::New(row.value(2), args.data_type(2))) {
            Err(Error::Spark { .. }) if row.name.starts_with("try_") => Ok(()),
            changed => changed.and_then(|()| tree.finish(out)),
        }
    })
}

fn delete(args: &Args) -> Result<ArrayRef> {
    build(args, |row, out| {
        if row.is_null(0) {
            return Ok(());
        }
        let paths =
            (1..row.count()).filter(|index| !row.is_null(*index)).map(|index| steps_of(row, index, Change::Delete));
        let (paths, mut tree) = (paths.collect::<Result<Vec<_>>>()?, Tree::Closed(variant_at(row, 0)?));
        paths.iter().try_for_each(|steps| tree.change(steps, Change::Delete, Tree::null()))?;
        tree.finish(out)
    })
}

impl<'a> Tree<'a> {
    fn null() -> Tree<'a> {
        Tree::New(Value::Null, &T::Null)
    }

    /// Tells whether the value is other than null.
    fn open(&mut self) -> Result<bool> {
        let Tree::Closed(variant) = self else { return Ok(true) };
        *self = match variant.content()? {
            Content::Scalar(value, _) => return Ok(!value.is_null()),
            Content::Array(items) => Tree::Array(items.into_iter().map(Tree::Closed).collect()),
            Content::Object(members) => {
                Tree::Object(members.into_iter().map(|(name, member)| (name, Tree::Closed(member))).collect())
            }
        };
        Ok(true)
    }

    /// The value, inside whatever the steps say should hold it.
    fn wrapped(steps: &'a [Step], value: Tree<'a>) -> Result<Tree<'a>> {
        let mut holder = match steps.first() {
            None => return Ok(value),
            Some(Step::Name(_)) => Tree::Object(BTreeMap::new()),
            Some(Step::Index(_)) => Tree::Array(vec![]),
        };
        holder.change(steps, Change::Set, value).map(|()| holder)
    }

    fn change(&mut self, steps: &'a [Step], change: Change, value: Tree<'a>) -> Result<()> {
        self.open()?;
        let creates = matches!(change, Change::Set | Change::Insert);
        match (self, steps, change) {
            (Tree::Array(items), [], Change::Append) => items.push(value),
            (target, [], Change::Set | Change::Replace) => *target = value,
            (_, [], Change::Insert) => {
                return Err(runtime(
                    "VARIANT_DUPLICATE_KEY",
                    "Failed to build variant because of a duplicate object key.",
                ));
            }
            (Tree::Object(members), [Step::Name(name)], Change::Delete) => drop(members.remove(name.as_str())),
            (Tree::Array(items), [Step::Index(index)], Change::Delete) if *index < items.len() => {
                drop(items.remove(*index))
            }
            (Tree::Array(items), [Step::Index(index)], Change::Insert) if *index < items.len() => {
                items.insert(*index, value)
            }
            (Tree::Object(members), [Step::Name(name), rest @ ..], _) => match members.get_mut(name.as_str()) {
                Some(member) => member.change(rest, change, value)?,
                None if creates => drop(members.insert(name, Tree::wrapped(rest, value)?)),
                None => {}
            },
            (Tree::Array(items), [Step::Index(index), rest @ ..], _) => match items.get_mut(*index) {
                Some(item) => item.change(rest, change, value)?,
                None if creates => {
                    check_size(index.saturating_mul(size_of::<Tree>()))?;
                    items.resize_with(*index, Tree::null);
                    items.push(Tree::wrapped(rest, value)?);
                }
                None => {}
            },
            (_, _, Change::Delete) => {}
            _ => {
                return Err(runtime(
                    "VARIANT_PATH_TYPE_MISMATCH",
                    "The path meets a value of another type than it expects.",
                ));
            }
        }
        Ok(())
    }

    /// Tells whether the value is other than null.
    fn strip_nulls(&mut self, in_arrays: bool) -> Result<bool> {
        let is_present = self.open()?;
        let mut outcome = Ok(is_present);
        let mut keeps =
            |part: &mut Tree| part.strip_nulls(in_arrays).map_err(|error| outcome = Err(error)).unwrap_or(true);
        match self {
            Tree::Array(items) => items.retain_mut(|item| keeps(item) || !in_arrays),
            Tree::Object(members) => members.retain(|_, member| keeps(member)),
            Tree::Closed(_) | Tree::New(..) => {}
        }
        outcome
    }

    fn encode(builder: &mut VariantBuilder, tree: &Tree) -> Result<()> {
        match tree {
            Tree::Closed(variant) => builder.variant(*variant),
            Tree::New(value, data_type) => cast::encode(builder, value, data_type),
            Tree::Array(items) => builder.array(items, Tree::encode),
            Tree::Object(members) => builder.object(members, Tree::encode),
        }
    }

    fn finish(&self, out: &mut kindling_formats::ColumnBuilder) -> Result<()> {
        let mut builder = VariantBuilder::default();
        Tree::encode(&mut builder, self).map(|()| builder.push_to(out))
    }
}
