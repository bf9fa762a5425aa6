//! The Spark Connect messages, and their conversions to the engine's types and values.

pub mod build;
mod chain;
mod literals;
pub mod syntax;
mod types;

#[allow(clippy::all)]
mod generated {
    pub use crate::chain::Relation;
    include!(concat!(env!("OUT_DIR"), "/spark.connect.rs"));
}

pub use generated::*;
use kindling_types::{Error, Result};
pub use literals::decimal_literal;

/// A field that the protocol calls optional and every client sets.
pub fn required<T>(field: &Option<T>) -> Result<&T> {
    field.as_ref().ok_or_else(|| Error::analysis("", "The request lacks a field that Spark Connect requires."))
}
