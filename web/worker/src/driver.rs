//! The Spark Connect service and its cluster, as calls that never wait.

use std::collections::BTreeMap;
use std::rc::Rc;

use bytes::Bytes;
use js_sys::Function;
use kindling_exec::{Command, Host, Python};
use kindling_protocol::{decode, encode};
use kindling_session::{CallId, Defaults, Reply, Service};
use kindling_types::Error;
use pyodide_bridge::{FileStore, PyodideFiles, PyodidePython};
use serde::Serialize;
use serde_json::json;
use wasm_bindgen::prelude::*;

use crate::stack::on_new_stack;
use crate::stop_check;
use crate::wire::Envelope;

#[derive(Serialize)]
enum WireReply {
    Pending,
    Need(String),
    Done(Vec<Bytes>),
    Failed(Bytes),
}

#[derive(Serialize)]
enum WireCommand {
    Launch { executor: u32, task: Envelope, needs_python: bool },
    Interrupt { executor: u32 },
}

#[wasm_bindgen]
pub struct Driver {
    service: Service,
    host: Host,
    files: Rc<PyodideFiles>,
}

#[wasm_bindgen]
impl Driver {
    #[wasm_bindgen(constructor)]
    pub fn new(files: FileStore, pyodide: JsValue, settings: JsValue, is_stopped: Function) -> Result<Driver, JsValue> {
        let python: Rc<dyn Python> = Rc::new(PyodidePython::new(pyodide, 0.0));
        let settings = decode::<BTreeMap<String, String>>(settings)?.into_iter().collect();
        let files = Rc::new(PyodideFiles(files));
        Ok(Driver {
            service: Service::new(files.clone(), Some(python.clone()), Defaults { settings }),
            host: Host::new(Some(python), stop_check(is_stopped)),
            files,
        })
    }

    pub fn submit(&mut self, method: &str, request: &[u8]) -> u32 {
        on_new_stack(|| self.service.submit(method, request).0)
    }

    pub fn poll(&mut self, call: u32) -> Result<JsValue, JsValue> {
        Ok(encode(&match on_new_stack(|| self.service.poll(CallId(call))) {
            Reply::Pending => WireReply::Pending,
            Reply::Need(address) => WireReply::Need(address),
            Reply::Done(responses) => WireReply::Done(responses),
            Reply::Failed(status) => WireReply::Failed(status),
        })?)
    }

    pub fn cancel(&mut self, call: u32) {
        on_new_stack(|| self.service.cancel(CallId(call)));
    }

    #[wasm_bindgen(js_name = takeRuns)]
    pub fn take_runs(&mut self) -> Result<Option<String>, JsError> {
        let runs = self.service.take_runs();
        Ok((!runs.is_empty()).then(|| serde_json::to_string(&runs)).transpose()?)
    }

    /// As JSON: the line that reads a file, a path to fetch first, or why the file cannot be read.
    #[wasm_bindgen(js_name = readLine)]
    pub fn read_line(&self, path: &str) -> String {
        match kindling_formats::read_line(&*self.files, path) {
            Ok(line) => json!({ "line": line }),
            Err(Error::Need(address)) => json!({ "need": address }),
            Err(error) => json!({ "problem": error.to_string() }),
        }
        .to_string()
    }

    pub fn progress(&mut self) -> Result<JsValue, JsValue> {
        Ok(encode(&self.service.progress())?)
    }

    #[wasm_bindgen(js_name = setExecutors)]
    pub fn set_executors(&mut self, count: u32) {
        self.service.cluster().set_executors(count);
    }

    #[wasm_bindgen(js_name = nextCommand)]
    pub fn next_command(&mut self) -> Result<JsValue, JsValue> {
        Ok(encode(&on_new_stack(|| self.service.cluster().next_command()).map(|command| match command {
            Command::Launch { executor, id, task, needs_python } => {
                WireCommand::Launch { executor, task: Envelope::new(id, Ok(task)), needs_python }
            }
            Command::Interrupt { executor, .. } => WireCommand::Interrupt { executor },
        }))?)
    }

    #[wasm_bindgen(js_name = runInDriver)]
    pub fn run_in_driver(&mut self) -> bool {
        on_new_stack(|| self.service.cluster().run_in_driver(&self.host))
    }

    pub fn finished(&mut self, answer: JsValue) -> Result<(), JsValue> {
        let answer: Envelope = decode(answer)?;
        on_new_stack(|| self.service.cluster().finished(answer.id, answer.open()));
        Ok(())
    }

    pub fn lost(&mut self, executor: u32, cause: &str) {
        self.service.cluster().lost(executor, cause);
    }
}
