//! Scalar functions and generators, by family.

pub(crate) mod arithmetic;
pub(crate) mod conditional;
pub(crate) mod math;
mod operands;
pub(crate) mod predicates;
mod rounding;
