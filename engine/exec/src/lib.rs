//! Stages, tasks and their scheduler.
