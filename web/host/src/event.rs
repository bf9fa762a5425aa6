//! What the runtime tells the page.

use futures::channel::oneshot;
use kindling_protocol::report::{Progress, Run};
use kindling_protocol::{FileChange, Output, Place};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub enum Event {
    Status(Status),
    /// The cell has left the queue.
    Started {
        cell: String,
    },
    Output {
        cell: String,
        output: Output,
    },
    Progress {
        cell: String,
        progress: Progress,
    },
    /// An action ended while `cell` ran. `place` is the line that called it.
    Run {
        cell: String,
        place: Option<Place>,
        run: Box<Run>,
    },
    /// Code wrote or removed these files. Changes that the page made are not echoed.
    Files(Vec<FileChange>),
    #[serde(skip)]
    Consent(Consent),
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Status {
    /// `done` runs from 0 to 1. After a restart, variables are gone and files are kept.
    Loading { step: String, done: f64 },
    /// Without `jspi`, the driver runs every task itself.
    Ready { jspi: bool },
    /// Start-up failed. The next cell, or a restart, tries again.
    Failed(String),
}

/// Code wants to read `url`. Dropping this refuses.
#[derive(Debug)]
pub struct Consent {
    pub url: String,
    pub(crate) agreed: oneshot::Sender<()>,
}

impl Consent {
    pub fn allow(self) {
        // Nobody listens if the cell was stopped meanwhile.
        self.agreed.send(()).ok();
    }
}
