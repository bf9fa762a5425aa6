//! The operators that run Python functions, and what they ask of the host.

mod analyze;

use kindling_types::Result;

pub use analyze::{UdtfAnalysis, UdtfArgument, analyze_udtf};

/// An interpreter with PySpark and the `kindling_worker` package. It only carries messages.
pub trait Python {
    /// Makes a `kindling_worker.Worker`, which calls `input` whenever it wants more. That call may start and drive
    /// other workers, as stacked functions do.
    fn start(&self, setup: &[u8], input: Input) -> Result<Box<dyn Worker>>;
}

/// Gives a worker its next message, or `None` at the end.
pub type Input = Box<dyn FnMut() -> Result<Option<Vec<u8>>>>;

/// One Python operator's work on one partition. Dropping it closes the user's generators.
pub trait Worker {
    /// Runs Python until it has a message. If the input failed, that error is the result.
    fn receive(&mut self) -> Result<Vec<u8>>;
}
