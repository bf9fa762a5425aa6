//! Finding one string in another, and measuring how alike two are.

use std::sync::Arc;

use arrow::compute::kernels::comparison::{contains, ends_with, starts_with};

use super::{length_of, offset_of};
use crate::errors::runtime;
use crate::prelude::*;

pub(crate) fn functions() -> Vec<Function> {
    let test = |name| scalar(name, &[P::Any, P::Any]).rule(test_type);
    vec![
        test("contains").kernel(|args| Ok(Arc::new(contains(&args.columns[0], &args.columns[1])?))),
        test("startswith").kernel(|args| Ok(Arc::new(starts_with(&args.columns[0], &args.columns[1])?))),
        test("endswith").kernel(|args| Ok(Arc::new(ends_with(&args.columns[0], &args.columns[1])?))),
        scalar("instr", &[P::String, P::String, P::Int, P::Int]).optional(2).rule(instr_type).row(instr),
        scalar("locate", &[P::String, P::String, P::Int])
            .alias(&["position"])
            .defaults(&["1"])
            .sees_nulls()
            .rule(locate_type)
            .row(|row| {
                Ok(match row.int(2) {
                    _ if row.is_null(2) => Some(0),
                    _ if row.is_null(0) || row.is_null(1) => None,
                    ..1 => Some(0),
                    start => Some(find(row.str(1), row.str(0), start, 1)),
                }
                .into())
            }),
        scalar("find_in_set", &[P::String, P::String]).returns(T::Int).row(|row| {
            Ok(row.str(1).split(',').position(|item| item == row.str(0)).map_or(0, |place| place as i64 + 1).into())
        }),
        scalar("levenshtein", &[P::String, P::String, P::Int]).optional(1).returns(T::Int).row(|row| {
            let distance = strsim::levenshtein(row.str(0), row.str(1)) as i64;
            Ok(if row.count() > 2 && distance > row.int(2) { -1 } else { distance }.into())
        }),
        scalar("jaro_winkler_similarity", &[P::String, P::String])
            .returns(T::Double)
            .nullable()
            .row(|row| Ok(strsim::jaro_winkler(row.str(0), row.str(1)).into())),
    ]
}

fn test_type(call: &mut Call) -> Result<T> {
    if call.types() == [T::Binary, T::Binary] {
        call.nullable = Some(true);
    } else {
        (0..2).try_for_each(|index| call.expect(index, P::String))?;
    }
    Ok(T::Boolean)
}

fn instr_type(call: &mut Call) -> Result<T> {
    if call.args.len() == 3 {
        call.text = format!("instr({}, 1)", call.texts.join(", "));
    }
    call.args.resize(4, Expr::literal(1, T::Int));
    Ok(T::Int)
}

fn locate_type(call: &mut Call) -> Result<T> {
    call.nullable = Some(call.args[0].nullable || call.args[1].nullable);
    Ok(T::Int)
}

fn instr(row: &Row) -> Result<Value> {
    if row.int(3) < 1 {
        return Err(runtime("INVALID_PARAMETER_VALUE.OCCURRENCE", "`occurrence` in `instr` must be positive."));
    }
    Ok(find(row.str(0), row.str(1), row.int(2), row.int(3) as usize).into())
}

/// The one-based position of an occurrence, or 0. A negative `start` searches backward.
fn find(text: &str, part: &str, start: i64, occurrence: usize) -> i64 {
    if start == 0 || part.is_empty() {
        return (start != 0).into();
    }
    let next = |from: usize| Some(from + text[from..].find(part)?);
    let from =
        |first: usize| std::iter::successors(next(first), move |found| next(found + offset_of(&text[*found..], 1)));
    let found = if start > 0 {
        from(offset_of(text, start as usize - 1)).nth(occurrence - 1)
    } else {
        let last = usize::try_from(length_of(text) + start).ok().map(|last| offset_of(text, last));
        let earlier: Vec<_> = from(0).take_while(|found| Some(*found) <= last).collect();
        earlier.into_iter().nth_back(occurrence - 1)
    };
    found.map_or(0, |offset| length_of(&text[..offset]) + 1)
}
