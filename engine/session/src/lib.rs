//! A Spark Connect service: sessions, commands and operations.
//!
//! Take `df.show()`. The host gives the request's bytes to [`Service::submit`] and then polls. The first poll resolves
//! the relation, swaps in any cached results, optimises and plans it, and submits a job to the [`Cluster`]. The host
//! carries the job's tasks to executors. A later poll finds the job done, formats its rows, and replies.

mod analyze;
mod cache;
mod catalog;
mod commands;
mod context;
mod execute;
mod jobs;
mod session;
mod settings;
mod show;
mod wire;
mod write;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use bytes::Bytes;
use kindling_connect::{self as connect};
use kindling_exec::{Cluster, Python};
use kindling_report::{Progress, Run};
use kindling_resolver::Frame;
use kindling_types::{Error, FileSystem, Result};
use prost::Message;

use crate::cache::Caches;
use crate::context::Context;
use crate::jobs::{Jobs, Step};
use crate::session::Session;

pub const SPARK_VERSION: &str = "4.3.0";

#[derive(Clone, Debug, Default)]
pub struct Defaults {
    /// What each new session starts with.
    pub settings: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(pub u32);

#[derive(Debug)]
pub enum Reply {
    /// A job is running: drive the cluster, then poll again.
    Pending,
    /// Supply this path or URL, then poll again.
    Need(String),
    /// The encoded responses.
    Done(Vec<Bytes>),
    /// An encoded `google.rpc.Status`.
    Failed(Bytes),
}

pub struct Service {
    shared: Shared,
    defaults: Defaults,
    sessions: HashMap<String, Rc<Session>>,
    calls: HashMap<CallId, Call>,
    calls_submitted: u32,
}

/// What all sessions share.
struct Shared {
    files: Rc<dyn FileSystem>,
    python: Option<Rc<dyn Python>>,
    cluster: RefCell<Cluster>,
    caches: RefCell<Caches>,
    global_views: RefCell<HashMap<String, session::View>>,
    runs: RefCell<jobs::Runs>,
}

struct Call {
    request: Result<Request>,
    jobs: Jobs,
}

enum Request {
    Execute(Box<connect::ExecutePlanRequest>),
    Analyze(Box<connect::AnalyzePlanRequest>),
    Config(connect::ConfigRequest),
    Interrupt(connect::InterruptRequest),
    Clone(connect::CloneSessionRequest),
    Release(connect::ReleaseSessionRequest),
}

impl Request {
    fn decode(method: &str, bytes: &[u8]) -> Result<Request> {
        let decoded = match method {
            "ExecutePlan" => Message::decode(bytes).map(Request::Execute),
            "AnalyzePlan" => Message::decode(bytes).map(Request::Analyze),
            "Config" => Message::decode(bytes).map(Request::Config),
            "Interrupt" => Message::decode(bytes).map(Request::Interrupt),
            "CloneSession" => Message::decode(bytes).map(Request::Clone),
            "ReleaseSession" => Message::decode(bytes).map(Request::Release),
            "AddArtifacts" | "ArtifactStatus" => {
                return Err(Error::unsupported(
                    "addArtifact; UDFs can already import and open the working folder's files",
                ));
            }
            other => return Err(Error::unsupported(format!("the Spark Connect call {other}"))),
        };
        decoded.map_err(Error::internal)
    }

    fn session_id(&self) -> &str {
        match self {
            Request::Execute(request) => &request.session_id,
            Request::Analyze(request) => &request.session_id,
            Request::Config(request) => &request.session_id,
            Request::Interrupt(request) => &request.session_id,
            Request::Clone(request) => &request.session_id,
            Request::Release(request) => &request.session_id,
        }
    }
}

impl Service {
    pub fn new(files: Rc<dyn FileSystem>, python: Option<Rc<dyn Python>>, defaults: Defaults) -> Service {
        let shared = Shared {
            files,
            python,
            cluster: RefCell::default(),
            caches: RefCell::default(),
            global_views: RefCell::default(),
            runs: RefCell::default(),
        };
        Service { shared, defaults, sessions: HashMap::new(), calls: HashMap::new(), calls_submitted: 0 }
    }

    /// Opens a call of a gRPC method, such as `ExecutePlan`. Nothing happens until it is polled.
    pub fn submit(&mut self, method: &str, request: &[u8]) -> CallId {
        self.calls_submitted += 1;
        let id = CallId(self.calls_submitted);
        self.calls.insert(id, Call { request: Request::decode(method, request), jobs: Jobs::new() });
        id
    }

    pub fn poll(&mut self, id: CallId) -> Reply {
        let Some(call) = self.calls.remove(&id) else { return Reply::Failed(wire::status(&Error::Cancelled)) };
        let reply =
            match call.request.as_ref().map_err(Error::clone).and_then(|request| self.advance(request, &call.jobs)) {
                Ok(responses) => return Reply::Done(responses),
                Err(Error::Pending) => Reply::Pending,
                Err(Error::Need(address)) => Reply::Need(address),
                Err(error) => return Reply::Failed(wire::status(&error)),
            };
        self.calls.insert(id, call);
        reply
    }

    pub fn cancel(&mut self, id: CallId) {
        if let Some(call) = self.calls.remove(&id) {
            call.jobs.cancel(&self.shared);
        }
    }

    pub fn cluster(&mut self) -> &mut Cluster {
        self.shared.cluster.get_mut()
    }

    /// The actions that ended since this was last called.
    pub fn take_runs(&mut self) -> Vec<Run> {
        self.shared.runs.get_mut().take()
    }

    pub fn progress(&self) -> Option<Progress> {
        self.calls.values().find_map(|call| call.jobs.progress(&self.shared))
    }

    fn advance(&mut self, request: &Request, jobs: &Jobs) -> Result<Vec<Bytes>> {
        let finished = jobs.resume(&self.shared)?;
        let session_id = request.session_id().to_owned();
        let session =
            self.sessions.entry(session_id.clone()).or_insert_with(|| Rc::new(Session::new(&self.defaults))).clone();
        let server_side_session_id = session.server_id.clone();
        let context = Context::new(&self.shared, &session, jobs);
        let one = |response: Vec<u8>| Ok(vec![response.into()]);
        match request {
            Request::Execute(request) => {
                let mut responses = match finished {
                    Some((then, output)) => jobs::conclude(&context, then, output)?,
                    None => match context.execute(connect::required(&request.plan)?)? {
                        Step::Done(responses) => responses,
                        Step::Run { action, plan, then } => {
                            return Err(jobs.start(&context, action, &plan, Some(then)));
                        }
                    },
                };
                if responses.is_empty() {
                    responses.push(Default::default());
                }
                let operation_id = request.operation_id().to_owned();
                let stamp = |mut response: connect::ExecutePlanResponse| {
                    response.session_id.clone_from(&session_id);
                    response.server_side_session_id.clone_from(&server_side_session_id);
                    response.operation_id.clone_from(&operation_id);
                    response.encode_to_vec().into()
                };
                Ok(responses.into_iter().map(stamp).collect())
            }
            Request::Analyze(request) => {
                let result = Some(context.analyze(connect::required(&request.analyze)?)?);
                one(connect::AnalyzePlanResponse { session_id, server_side_session_id, result }.encode_to_vec())
            }
            Request::Config(request) => {
                let operation = connect::required(&connect::required(&request.operation)?.op_type)?;
                let response = session.settings.borrow_mut().answer(operation)?;
                one(connect::ConfigResponse { session_id, server_side_session_id, ..response }.encode_to_vec())
            }
            Request::Interrupt(request) => {
                let interrupted_ids = self.interrupt(request);
                one(connect::InterruptResponse { session_id, server_side_session_id, interrupted_ids }.encode_to_vec())
            }
            Request::Clone(request) => {
                let new_session_id = request.new_session_id.clone().unwrap_or_else(|| uuid::Uuid::new_v4().to_string());
                let copy = session.duplicate();
                let new_server_side_session_id = copy.server_id.clone();
                self.sessions.insert(new_session_id.clone(), Rc::new(copy));
                one(connect::CloneSessionResponse {
                    session_id,
                    server_side_session_id,
                    new_session_id,
                    new_server_side_session_id,
                }
                .encode_to_vec())
            }
            Request::Release(_) => {
                context.release();
                self.sessions.remove(&session_id);
                one(connect::ReleaseSessionResponse { session_id, server_side_session_id }.encode_to_vec())
            }
        }
    }

    fn interrupt(&mut self, request: &connect::InterruptRequest) -> Vec<String> {
        use connect::interrupt_request::Interrupt;
        let target = |(id, call): (&CallId, &Call)| {
            let Ok(Request::Execute(running)) = &call.request else { return None };
            let is_named = match &request.interrupt {
                Some(Interrupt::OperationId(id)) => running.operation_id() == id,
                Some(Interrupt::OperationTag(tag)) => running.tags.contains(tag),
                None => true,
            };
            (is_named && running.session_id == request.session_id).then(|| (*id, running.operation_id().to_owned()))
        };
        let (calls, operations): (Vec<_>, Vec<_>) = self.calls.iter().filter_map(target).unzip();
        calls.into_iter().for_each(|id| self.cancel(id));
        operations
    }
}

/// A result with no columns, as most commands give.
fn nothing() -> Result<Frame> {
    Frame::from_rows(&[], &[])
}
