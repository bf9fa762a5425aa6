//! Runs Python functions in the client's own interpreter, over the frames that carry its calls.
//!
//! While it answers a call, the server may send `s` with a worker's setup, `r` to ask for the worker's next message,
//! or `c` to close it; each is followed by the worker's number. The client replies with `=` and the result, after any
//! number of `?`, each of which is answered by `i` and the worker's next input.

use std::cell::Cell;
use std::io::{self, Write};

use kindling_exec::python::{Pull, Python, Worker};
use kindling_types::{Error, Result};

use crate::{read_frame, write_frame};

#[derive(Default)]
pub struct ClientPython {
    started: Cell<u32>,
}

struct ClientWorker {
    number: u32,
    pull: Pull,
}

impl Python for ClientPython {
    fn start(&self, setup: &[u8], pull: Pull) -> Result<Box<dyn Worker>> {
        let mut worker = ClientWorker { number: self.started.replace(self.started.get() + 1), pull };
        worker.ask(b's', setup).map_err(Error::internal)?;
        Ok(Box::new(worker))
    }

    fn take_start_up(&self) -> f64 {
        0.0
    }
}

impl ClientWorker {
    fn ask(&mut self, mark: u8, body: &[u8]) -> io::Result<Vec<u8>> {
        write_frame(&[&[mark][..], &self.number.to_le_bytes()].concat(), body)?;
        loop {
            io::stdout().flush()?;
            match read_frame()?.split_first() {
                Some((b'=', result)) => return Ok(result.to_vec()),
                _ => write_frame(b"i", &(self.pull)())?,
            }
        }
    }
}

impl Worker for ClientWorker {
    fn receive(&mut self) -> Result<Vec<u8>> {
        self.ask(b'r', b"").map_err(Error::internal)
    }
}

impl Drop for ClientWorker {
    fn drop(&mut self) {
        // This fails only once the client has gone.
        _ = self.ask(b'c', b"");
    }
}
