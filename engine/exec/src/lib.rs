//! Stages, tasks and their scheduler.
//!
//! The driver's [`Cluster`] cuts a physical plan into stages at its exchanges, and a stage into one task for each
//! partition. The host carries each task to an executor, which calls [`run_task`], and carries the answer back.
//! A task pulls batches through its operators and returns blocks of Arrow IPC, which only the driver keeps.

mod batches;
mod block;
mod cluster;
mod context;
mod host;
mod keys;
pub mod limits;
mod operators;
mod packet;
pub mod python;
mod task;

pub use batches::{Batches, Input};
pub use cluster::{Cluster, Command, JobId, Observed, OperatorRun, Outcome, Output, TaskId};
pub use context::Context;
pub use host::Host;
pub use packet::{Packet, Step};
pub use python::Python;
pub use task::run_task;
