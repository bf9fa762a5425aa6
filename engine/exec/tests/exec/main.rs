//! Tests of stages, scheduling and operators.
