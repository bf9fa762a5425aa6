//! Runs the engine on a stack of its own, where the browser has stack switching.
//!
//! Plans are decoded and walked by recursion. A worker's own stack, half a megabyte in Chromium, ends before a plan
//! 1,000 deep does; the stack that JSPI gives a call is twice that. The call never suspends, so it stays synchronous.

use std::cell::Cell;
use std::ptr;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// Calls [`kindling_run_pending`]. It is defined in `web/sandbox/src/engine.ts`.
    #[wasm_bindgen(js_name = runOnNewStack)]
    fn run_on_new_stack();
}

thread_local! {
    static PENDING: Cell<*mut ()> = const { Cell::new(ptr::null_mut()) };
}

pub fn on_new_stack<T>(work: impl FnOnce() -> T) -> T {
    let (mut work, mut result) = (Some(work), None);
    let mut pending: &mut dyn FnMut() = &mut || result = work.take().map(|work| work());
    PENDING.set((&raw mut pending).cast());
    run_on_new_stack();
    // The cause of a trap reaches the worker later, as a rejected promise.
    result.unwrap_or_else(|| wasm_bindgen::throw_val(JsValue::NULL))
}

#[unsafe(no_mangle)]
extern "C" fn kindling_run_pending() {
    // SAFETY: the pointer is null, or is to a local of `on_new_stack`, which is waiting for this call.
    if let Some(pending) = unsafe { PENDING.replace(ptr::null_mut()).cast::<&mut dyn FnMut()>().as_mut() } {
        pending();
    }
}
