//! Operators, and the scalar functions of numbers and of any type.

pub(crate) mod arithmetic;
pub(crate) mod conditional;
pub(crate) mod math;
pub(crate) mod misc;
mod operands;
pub(crate) mod predicates;
pub(crate) mod random;
mod rounding;
