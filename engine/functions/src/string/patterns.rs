//! `LIKE` and the functions of regular expressions.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, ListBuilder, StringBuilder};
use arrow::buffer::BooleanBuffer;

use super::java_regex::Piece;
use super::like::Like;
use super::{JavaRegex, length_of, offset_of, put};
use crate::errors::runtime;
use crate::prelude::*;

pub(crate) fn functions() -> Vec<Function> {
    let like = |name| scalar(name, &[P::String, P::String, P::String]).optional(1);
    let pair = |name| scalar(name, &[P::String, P::String]);
    let indexed = |name| scalar(name, &[P::String, P::String, P::Int]);
    vec![
        like("like").notation(like_text).rule(like_type).kernel(is_like),
        like("ilike").notation(|_, args| format!("ilike({}, {})", args[0], args[1])).rewrite(|call| {
            for index in 0..2 {
                call.args[index] = call.invoke("lower", [call.args[index].clone()])?;
            }
            call.forward("like")
        }),
        pair("rlike").alias(&["regexp", "regexp_like"]).upper_case().returns(T::Boolean).kernel(|args| {
            let regexes = Regexes::new(args)?;
            args.map(|row| Ok(regexes.of(row)?.is_found(row.str(0))?.into()))
        }),
        indexed("regexp_extract").defaults(&["1"]).returns(T::String).kernel(|args| {
            let regexes = Regexes::new(args)?;
            args.map_text(|row, out| put(out, extract(&*regexes.of(row)?, row, row.int(2), 1)?.first().unwrap_or(&"")))
        }),
        indexed("regexp_extract_all")
            .defaults(&["1"])
            .returns(T::array(T::String, true))
            .kernel(|args| string_lists(args, |regex, row| extract(regex, row, row.int(2), usize::MAX))),
        pair("regexp_substr").returns(T::String).nullable().kernel(|args| {
            let regexes = Regexes::new(args)?;
            args.map_text(|row, out| match extract(&*regexes.of(row)?, row, 0, 1)?[..] {
                [found] if !found.is_empty() => put(out, found),
                _ => Ok(false),
            })
        }),
        pair("regexp_count").returns(T::Int).kernel(|args| {
            let regexes = Regexes::new(args)?;
            args.map(|row| Ok((extract(&*regexes.of(row)?, row, 0, usize::MAX)?.len() as i64).into()))
        }),
        indexed("regexp_instr").defaults(&["0"]).returns(T::Int).kernel(|args| {
            let regexes = Regexes::new(args)?;
            args.map(|row| {
                let mut position = 0;
                regexes.of(row)?.scan(row.str(0), false, &mut |found| {
                    position = row.str(0)[..found[0].start].encode_utf16().count() as i64 + 1;
                    false
                })?;
                Ok(position.into())
            })
        }),
        scalar("regexp_replace", &[P::String, P::String, P::String, P::Int])
            .defaults(&["1"])
            .rule(replaced_type)
            .kernel(replace),
        indexed("split")
            .defaults(&["-1"])
            .returns(T::array(T::String, false))
            .kernel(|args| string_lists(args, |regex, row| regex.split(row.str(0), row.int(2).max(0) as usize))),
    ]
}

fn like_text(_: &str, args: &[String]) -> String {
    let escape = args.get(2).filter(|escape| *escape != "\\").map(|escape| format!(" ESCAPE '{escape}'"));
    format!("{} LIKE {}{}", args[0], args[1], escape.unwrap_or_default())
}

fn like_type(call: &mut Call) -> Result<T> {
    if let Some(escape) = call.args.get(2) {
        match escape.constant(call.conf)?.as_ref().and_then(Value::as_str) {
            Some("\\") => drop(call.args.pop()),
            Some(escape) if escape.chars().count() == 1 => {}
            _ => return Err(Error::analysis("INVALID_ESCAPE_CHAR", "The escape must be a literal of one character.")),
        }
    }
    Ok(T::Boolean)
}

fn is_like(args: &Args) -> Result<ArrayRef> {
    let escape = if args.count() > 2 { args.row(0).str(2).chars().next() } else { None };
    let memo = args.memo()?;
    let pattern = |row: &Row| memo.get(row.str(1), |pattern| Like::new(pattern, escape.unwrap_or('\\')));
    if !args.columns[1].constant {
        return args.map(|row| Ok(pattern(row)?.matches(row.str(0)).into()));
    }
    let (pattern, texts) = (pattern(&args.row(0))?, args.columns[0].array.as_string::<i32>());
    let matches = BooleanBuffer::collect_bool(args.rows, |row| pattern.matches(texts.value(row)));
    Ok(Arc::new(BooleanArray::new(matches, args.nulls().cloned())))
}

/// The second argument, compiled.
struct Regexes<'a>(&'a crate::eval::Memo<JavaRegex>);

impl<'a> Regexes<'a> {
    fn new(args: &Args<'a>) -> Result<Self> {
        args.memo().map(Regexes)
    }

    fn of(&self, row: &Row) -> Result<Arc<JavaRegex>> {
        self.0.get(row.str(1), |pattern| JavaRegex::new(pattern, row.name))
    }
}

/// A group of each of the first `most` matches.
fn extract<'a>(regex: &JavaRegex, row: &Row<'a>, group: i64, most: usize) -> Result<Vec<&'a str>> {
    let (text, mut parts) = (row.str(0), Vec::new());
    if !(0..=regex.group_count() as i64).contains(&group) && regex.is_found(text)? {
        let message = format!("`idx` in `{}` must be between 0 and {}, but is {group}.", row.name, regex.group_count());
        return Err(runtime("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", message));
    }
    regex.scan(text, group != 0, &mut |found| {
        parts.push(&text[found[group as usize].clone()]);
        parts.len() < most
    })?;
    Ok(parts)
}

fn string_lists(args: &Args, parts: for<'a> fn(&JavaRegex, &Row<'a>) -> Result<Vec<&'a str>>) -> Result<ArrayRef> {
    let (regexes, mut lists) = (Regexes::new(args)?, ListBuilder::new(StringBuilder::new()));
    for row in (0..args.rows).map(|row| args.row(row)) {
        let is_valid = args.nulls().is_none_or(|nulls| nulls.is_valid(row.index));
        if is_valid {
            parts(&*regexes.of(&row)?, &row)?.into_iter().for_each(|part| lists.values().append_value(part));
        }
        lists.append(is_valid);
    }
    Ok(Arc::new(lists.finish()))
}

fn replaced_type(call: &mut Call) -> Result<T> {
    match call.constant(3)?.as_int() {
        Some(..1) => Err(call.mismatch("VALUE_OUT_OF_RANGE", "The position must be positive.")),
        _ => Ok(T::String),
    }
}

fn replace(args: &Args) -> Result<ArrayRef> {
    let regexes = Regexes::new(args)?;
    let (is_constant, mut parsed) = (args.columns[1].constant && args.columns[2].constant, None);
    args.map_text(|row, out| {
        let (regex, skipped) = (regexes.of(row)?, row.int(3) - 1);
        if skipped > 0 && skipped >= length_of(row.str(0)) {
            return put(out, row.str(0));
        }
        let (before, text) = row.str(0).split_at(offset_of(row.str(0), skipped as usize));
        if !is_constant || parsed.is_none() {
            parsed = regex.replacement(row.str(2));
        }
        let pieces = match &parsed {
            Some(pieces) => pieces,
            None if !regex.is_found(text)? => return put(out, row.str(0)),
            None => {
                let message = format!(
                    "Could not replace matches of '{}' with '{}'. Escape `$` and `\\`.",
                    row.str(1),
                    row.str(2)
                );
                return Err(runtime("INVALID_REGEXP_REPLACE", message));
            }
        };
        let mut copied = 0;
        out.push_str(before);
        regex.scan(text, pieces.iter().any(|piece| matches!(piece, Piece::Group(1..))), &mut |found| {
            out.push_str(&text[std::mem::replace(&mut copied, found[0].end)..found[0].start]);
            pieces.iter().for_each(|piece| match piece {
                Piece::Text(character) => out.push(*character),
                Piece::Group(group) => out.push_str(&text[found[*group].clone()]),
            });
            true
        })?;
        put(out, &text[copied..])
    })
}
