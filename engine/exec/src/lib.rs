//! Stages, tasks and their scheduler.

pub mod python;
