//! Scalar functions and generators, by family.

use crate::prelude::*;

pub(crate) fn operators() -> Vec<Function> {
    vec![scalar("isnull", &[P::Any]).never_null().returns(T::Boolean).row(|row| Ok(row.is_null(0).into()))]
}

pub(crate) fn strings() -> Vec<Function> {
    vec![
        scalar("ascii", &[P::String])
            .returns(T::Int)
            .row(|row| Ok(row.str(0).chars().next().map_or(0, |x| x as i32).into())),
        scalar("upper", &[P::String]).alias(&["ucase"]).text(|row, out| {
            out.push_str(&row.str(0).to_uppercase());
            Ok(true)
        }),
    ]
}
