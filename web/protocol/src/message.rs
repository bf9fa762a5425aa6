//! The envelopes.

use std::collections::BTreeMap;

use kindling_report::{Progress, Run};
use serde::{Deserialize, Serialize};

use crate::{Blob, Cell, CellError, Cursor, FileChange, GridQuery, Output, Place};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub executors: u32,
    /// Spark settings that every new session starts with.
    pub spark: BTreeMap<String, String>,
    /// Python's environment, in the driver and the executors. Python's local time is always UTC.
    pub environment: BTreeMap<String, String>,
    /// Whether to use stack switching where the browser has it. Without it, the driver runs every task.
    pub jspi: bool,
    /// The address of a proxy to a Spark Connect server, which then replaces the engine.
    pub remote: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        let pair = |key: &str, value: &str| (key.to_owned(), value.to_owned());
        Settings {
            executors: 2,
            spark: [pair("spark.default.parallelism", "2"), pair("spark.sql.shuffle.partitions", "4")].into(),
            environment: BTreeMap::new(),
            jspi: true,
            remote: None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ToSandbox {
    Start {
        settings: Settings,
        /// The size of every asset, by name. Those under `data/` are the sample files.
        assets: BTreeMap<String, u64>,
    },
    /// The next is sent only after this one's [`FromSandbox::Reply`].
    Request(Request),
    Stop,
    /// Answered with [`FromSandbox::Pong`], unless the browser has ended the frame's process.
    Ping,
    Files(Vec<FileChange>),
    SetExecutors(u32),
    Fetched {
        id: u32,
        result: Result<Blob, String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Run(Cell),
    Page(GridQuery),
    Complete(Cursor),
    Help(Cursor),
    Tables {
        session: String,
    },
    /// Forgets the session's variables, views and settings.
    Reset {
        session: String,
    },
    /// A request that the `kindling` package answers. What it shows belongs to `cell`.
    Call {
        session: String,
        cell: String,
        name: String,
        arguments: serde_json::Value,
    },
    /// Code that may run soon. Its packages and sample files are fetched, and executors start Python if it has a UDF.
    Prepare {
        source: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum FromSandbox {
    /// The frame is listening.
    Hello,
    Pong,
    /// A step of start-up has begun, when this share of the work after downloading is done.
    Starting {
        step: String,
        done: f64,
    },
    Ready {
        jspi: bool,
    },
    Fetch {
        id: u32,
        resource: Resource,
    },
    Output(Output),
    Progress(Progress),
    Run {
        place: Option<Place>,
        run: Box<Run>,
    },
    Files(Vec<FileChange>),
    Reply(Result<serde_json::Value, CellError>),
    /// The driver cannot go on; names the cause and the remedy.
    Crashed(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Resource {
    /// A name in the site's manifest.
    Asset(String),
    /// Fetched only if the user agrees.
    Url(String),
    /// One call to [`Settings::remote`].
    Remote { method: String, request: Blob },
}
