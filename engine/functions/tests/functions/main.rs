//! Tests of the function table.

mod arithmetic;
mod compatibility;
mod evaluation;
mod support;
mod table;
