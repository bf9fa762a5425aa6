//! Runs tasks.

use std::rc::Rc;

use js_sys::Function;
use kindling_exec::{Host, run_task};
use kindling_protocol::{decode, encode};
use pyodide_bridge::PyodidePython;
use wasm_bindgen::prelude::*;

use crate::stack::on_new_stack;
use crate::stop_check;
use crate::wire::Envelope;

#[wasm_bindgen]
pub struct Executor {
    host: Host,
    is_stopped: Function,
}

#[wasm_bindgen]
impl Executor {
    #[wasm_bindgen(constructor)]
    pub fn new(is_stopped: Function) -> Executor {
        Executor { host: Host::new(None, stop_check(is_stopped.clone())), is_stopped }
    }

    /// `start_up` is the milliseconds that Python took to start.
    #[wasm_bindgen(js_name = attachPython)]
    pub fn attach_python(&mut self, pyodide: JsValue, start_up: f64) {
        let python = Rc::new(PyodidePython::new(pyodide, start_up));
        self.host = Host::new(Some(python), stop_check(self.is_stopped.clone()));
    }

    pub fn run(&self, task: JsValue) -> Result<JsValue, JsValue> {
        let task: Envelope = decode(task)?;
        let id = task.id;
        let output = task.open().and_then(|packet| on_new_stack(|| run_task(&packet, &self.host)));
        Ok(encode(&Envelope::new(id, output))?)
    }
}
