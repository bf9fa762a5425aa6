//! Tests of stages, scheduling and operators, on physical plans built by hand.

mod aggregates;
mod joins;
mod plans;
mod scheduling;
mod sorts;
mod stages;
mod windows;
