//! One conversation with a worker, and the metrics of it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use bytes::Bytes;
use kindling_types::{Error, Result};
use serde_json::json;
use web_time::Instant;

use super::Worker;
use super::calls::Setup;
use super::message::{self, Reply, ReplyKind};
use crate::Context;

/// Rows on their way to Python: one pickle or Arrow stream for each input.
#[derive(Default)]
pub struct Outgoing {
    pub rows: usize,
    pub parts: Vec<Vec<u8>>,
    /// For each input, the rows of each group.
    pub groups: Vec<Vec<usize>>,
    /// The one group goes on in the next message.
    pub open: bool,
}

pub struct Channel {
    worker: Box<dyn Worker>,
    context: Context,
    input_failure: Rc<RefCell<Option<Error>>>,
    /// Milliseconds in the operators below, during the current call.
    below: Rc<Cell<f64>>,
    ended: bool,
}

impl Channel {
    /// `encode` is timed as serialising; `input` is not.
    pub fn open<T>(
        context: &Context,
        setup: Setup,
        mut input: impl Iterator<Item = Result<T>> + 'static,
        encode: impl Fn(T) -> Result<Outgoing> + 'static,
    ) -> Result<Channel> {
        let (input_failure, below) = (Rc::new(RefCell::new(None)), Rc::new(Cell::new(0.0)));
        let pull = {
            let (context, input_failure, below) = (context.clone(), input_failure.clone(), below.clone());
            move || {
                let started = Instant::now();
                let next = context.check_interrupt().and_then(|()| input.next().transpose());
                below.set(below.get() + milliseconds(started));
                match next.and_then(|item| item.map(&encode).transpose()) {
                    Ok(Some(outgoing)) => send(&context, outgoing),
                    Ok(None) => message::signal("end"),
                    Err(error) => {
                        input_failure.replace(Some(error));
                        message::signal("failed")
                    }
                }
            }
        };
        let python = context.python()?;
        context.python_metrics(|metrics| {
            metrics.functions.extend(setup.names.iter().cloned());
            metrics.eval_type = setup.eval_type;
            metrics.start_up += python.take_start_up();
        });
        let message = setup.encode(context);
        let started = Instant::now();
        let worker = python.start(&message, Box::new(pull))?;
        set_apart(context, milliseconds(started));
        Ok(Channel { worker, context: context.clone(), input_failure, below, ended: false })
    }

    /// The next results, or `None` at the end. `decode` is timed as serialising.
    pub fn receive<T>(&mut self, decode: impl FnOnce(Bytes) -> Result<T>) -> Result<Option<T>> {
        if self.ended {
            return Ok(None);
        }
        let started = Instant::now();
        let Reply { kind, text, usage, mut parts } = Reply::decode(self.worker.receive()?)?;
        self.ended = !matches!(kind, ReplyKind::Data);
        let data = parts.pop_if(|_| !self.ended).unwrap_or_default();
        let received = data.len() as u64;
        self.context.task.accumulators.borrow_mut().append(&mut parts);
        let result = match (self.input_failure.take(), kind) {
            (Some(error), _) => Err(error),
            (None, ReplyKind::Data) => decode(data).map(Some),
            (None, ReplyKind::End) => Ok(None),
            (None, ReplyKind::Error) => Err(Error::Python(text)),
            (None, ReplyKind::Cancelled) => Err(Error::Cancelled),
        };
        let elsewhere = self.below.take() + usage.start_up + usage.convert_in + usage.user + usage.convert_out;
        set_apart(&self.context, usage.start_up);
        self.context.python_metrics(|metrics| {
            metrics.serialize += (milliseconds(started) - elsewhere).max(0.0);
            metrics.convert_in += usage.convert_in;
            metrics.user += usage.user;
            metrics.convert_out += usage.convert_out;
            metrics.calls += usage.calls;
            metrics.bytes_received += received;
            metrics.peak_memory = metrics.peak_memory.max(usage.peak_memory);
        });
        result
    }
}

fn send(context: &Context, Outgoing { rows, parts, groups, open }: Outgoing) -> Vec<u8> {
    context.python_metrics(|metrics| {
        metrics.rows += rows as u64;
        metrics.batches += 1;
        metrics.bytes_sent += parts.iter().map(|part| part.len() as u64).sum::<u64>();
    });
    message::encode(&json!({ "kind": "data", "groups": groups, "open": open }), &parts)
}

/// Moves time from the operator's own to Python's start-up.
fn set_apart(context: &Context, start_up: f64) {
    context.metrics.borrow_mut().time -= start_up;
    context.python_metrics(|metrics| metrics.start_up += start_up);
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1000.0
}
