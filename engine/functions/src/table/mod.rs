//! The function table: one [`Function`] for each built-in.

mod call;
mod function;
mod param;
mod resolve;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use call::Call;
pub(crate) use function::{Body, OnError};
pub use function::{Function, FunctionKind, aggregate, generator, scalar, window};
use kindling_types::{Error, Result};
pub use param::Param;
pub use resolve::{call, lambda_parameters, resolve};

type Family = fn() -> Vec<Function>;

/// Each family, under the heading that the compatibility page gives it.
const FAMILIES: &[(&str, Family)] = &[
    ("Arithmetic", crate::scalar::arithmetic::functions),
    ("Predicates", crate::scalar::predicates::functions),
    ("Conditionals", crate::scalar::conditional::functions),
    ("Mathematics", crate::scalar::math::functions),
    ("Bits", crate::scalar::math::bitwise),
    ("Random numbers and ids", crate::scalar::random::functions),
    ("Casts and others", crate::scalar::misc::functions),
    ("Strings", crate::string::editing::functions),
    ("Strings", crate::string::searching::functions),
    ("Strings", crate::string::words::functions),
    ("Patterns", crate::string::patterns::functions),
    ("Number formats", crate::string::numbers::functions),
    ("Encodings", crate::string::encodings::functions),
    ("URLs", crate::string::urls::functions),
    ("Hashes and ciphers", crate::string::crypto::functions),
    ("Arrays and structs", crate::collection::arrays::functions),
    ("Arrays and structs", crate::collection::elements::functions),
    ("Maps", crate::collection::maps::functions),
    ("Lambdas", crate::collection::lambdas::functions),
    ("Vectors", crate::collection::vectors::functions),
    ("Dates and times", crate::datetime::functions),
    ("JSON", crate::records::json),
    ("CSV", crate::records::csv),
    ("XML", crate::records::xml),
    ("Variants", crate::variant::functions),
    ("Generators", crate::collection::generators::functions),
    ("Aggregates", crate::aggregate::functions),
    ("Sketches", crate::sketch::functions),
    ("Windows", crate::window::functions),
];

/// Every built-in function.
pub fn table() -> &'static [Function] {
    static TABLE: LazyLock<Vec<Function>> = LazyLock::new(|| {
        let rows = FAMILIES.iter().flat_map(|(family, rows)| rows().into_iter().map(|row| Function { family, ..row }));
        rows.collect()
    });
    &TABLE
}

/// The row that has this lower-case name, alias or synonym.
pub fn find(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<HashMap<&str, &Function>> =
        LazyLock::new(|| table().iter().flat_map(|row| row.names().map(move |name| (name, row))).collect());
    BY_NAME.get(name).copied()
}

/// The row of a resolved call.
pub fn row(name: &str) -> Result<&'static Function> {
    find(name).ok_or_else(|| Error::internal(format!("the function table has no row for {name}")))
}

pub fn kind(name: &str) -> Option<FunctionKind> {
    find(&name.to_lowercase()).map(|row| row.kind)
}
