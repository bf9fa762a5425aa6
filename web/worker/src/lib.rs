//! The engine as the driver and the executors load it. `web/sandbox` starts the workers and carries their messages.

mod driver;
mod executor;
mod stack;
mod wire;

use js_sys::Function;
use wasm_bindgen::prelude::*;

thread_local! {
    static REPORT_PANIC: std::cell::OnceCell<Function> = const { std::cell::OnceCell::new() };
}

/// A panic leaves the instance unusable, so `report` must have the worker replaced.
#[wasm_bindgen(js_name = onPanic)]
pub fn on_panic(report: Function) {
    REPORT_PANIC.with(|slot| slot.set(report).ok());
    std::panic::set_hook(Box::new(|panic| {
        REPORT_PANIC.with(|slot| slot.get().map(|report| report.call1(&JsValue::NULL, &panic.to_string().into())));
    }));
}

fn stop_check(is_stopped: Function) -> impl Fn() -> bool + Clone {
    move || is_stopped.call0(&JsValue::NULL).is_ok_and(|stopped| stopped.is_truthy())
}
