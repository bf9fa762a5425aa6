//! Carries the engine's messages to and from `kindling_worker` in Pyodide.

use std::cell::Cell;

use js_sys::Uint8Array;
use kindling_exec::python::{Pull, Python, Worker};
use kindling_types::{Error, Result};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type Pyodide;
    #[wasm_bindgen(method, catch)]
    fn pyimport(this: &Pyodide, name: &str) -> Result<Proxy, JsValue>;

    /// A Python object: the module `kindling_worker.browser`, one of its workers, or `bytes`.
    type Proxy;
    #[wasm_bindgen(method, catch)]
    fn start(this: &Proxy, setup: &[u8], pull: &Closure<dyn FnMut() -> Uint8Array>) -> Result<Proxy, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn receive(this: &Proxy) -> Result<Proxy, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn close(this: &Proxy) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = getBuffer)]
    fn buffer(this: &Proxy) -> Buffer;
    #[wasm_bindgen(method)]
    fn destroy(this: &Proxy);

    /// A view of Python's memory.
    type Buffer;
    #[wasm_bindgen(method, getter)]
    fn data(this: &Buffer) -> Uint8Array;
    #[wasm_bindgen(method)]
    fn release(this: &Buffer);
}

pub struct PyodidePython {
    pyodide: Pyodide,
    start_up: Cell<f64>,
}

impl PyodidePython {
    /// `pyodide` is what `loadPyodide` gave, which took `start_up` milliseconds with its packages.
    pub fn new(pyodide: JsValue, start_up: f64) -> PyodidePython {
        PyodidePython { pyodide: pyodide.unchecked_into(), start_up: Cell::new(start_up) }
    }
}

impl Python for PyodidePython {
    fn start(&self, setup: &[u8], mut pull: Pull) -> Result<Box<dyn Worker>> {
        let pull = Closure::new(move || Uint8Array::from(pull().as_slice()));
        let module = self.pyodide.pyimport("kindling_worker.browser").map_err(failure)?;
        let worker = module.start(setup, &pull);
        module.destroy();
        Ok(Box::new(PyodideWorker { worker: worker.map_err(failure)?, _pull: pull }))
    }

    fn take_start_up(&self) -> f64 {
        self.start_up.take()
    }
}

struct PyodideWorker {
    worker: Proxy,
    _pull: Closure<dyn FnMut() -> Uint8Array>,
}

impl Worker for PyodideWorker {
    fn receive(&mut self) -> Result<Vec<u8>> {
        let bytes = self.worker.receive().map_err(failure)?;
        let buffer = bytes.buffer();
        let message = buffer.data().to_vec();
        buffer.release();
        bytes.destroy();
        Ok(message)
    }
}

impl Drop for PyodideWorker {
    fn drop(&mut self) {
        // Closing fails only when Python is being stopped or has died, and the task's result says so already.
        if self.worker.close().is_ok() {
            self.worker.destroy();
        }
    }
}

/// The worker reports the user's exceptions itself, so this is Stop arriving between two steps, or Python dying.
fn failure(thrown: JsValue) -> Error {
    let property = |name: &str| js_sys::Reflect::get(&thrown, &name.into()).ok().and_then(|value| value.as_string());
    match property("type").as_deref() {
        Some("KeyboardInterrupt") => Error::Cancelled,
        _ => Error::Python(property("message").unwrap_or_else(|| format!("{thrown:?}"))),
    }
}
