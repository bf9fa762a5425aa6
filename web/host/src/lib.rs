//! The page's side of the sandbox: starts it, feeds it and distrusts it.
//!
//! [`Runtime`] queues requests and sends one at a time. It keeps a copy of the working directory, so files can be
//! used before Python is up and outlive a crash.

mod assets;
mod event;
mod fetch;
mod frame;
mod supervisor;

use std::rc::Rc;

pub use event::{Consent, Event, Status};
use kindling_protocol::{
    Blob, Cell, CellError, Completions, Cursor, FileChange, GridPage, GridQuery, Help, Request, Settings, Table,
};
use serde::de::DeserializeOwned;
use supervisor::Supervisor;

/// A running sandbox, which ends with its last clone. Its code sees all its files, so give each notebook its own.
///
/// Requests join the queue when the method is called, not when the future is first polled.
#[derive(Clone)]
pub struct Runtime(Rc<Supervisor>);

impl PartialEq for Runtime {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Runtime {
    /// `site` is the absolute URL of the folder that holds `sandbox.html`, with a final slash.
    pub fn start(site: &str, settings: Settings, on_event: impl Fn(Event) + 'static) -> Runtime {
        Runtime(Supervisor::start(site, settings, Box::new(on_event)))
    }

    pub fn request<T: DeserializeOwned>(
        &self,
        request: Request,
    ) -> impl Future<Output = Result<T, CellError>> + use<T> {
        let reply = self.0.enqueue(request);
        async move {
            let value = reply.await.map_err(|_| CellError::new("KeyboardInterrupt", "Stopped before it began."))??;
            serde_json::from_value(value).map_err(|error| CellError::new("BadReply", error.to_string()))
        }
    }

    /// Its output arrives as events, all before the future resolves.
    pub fn run(&self, cell: Cell) -> impl Future<Output = Result<(), CellError>> + use<> {
        self.request(Request::Run(cell))
    }

    pub fn page(&self, query: GridQuery) -> impl Future<Output = Result<GridPage, CellError>> + use<> {
        self.request(Request::Page(query))
    }

    pub fn complete(&self, cursor: Cursor) -> impl Future<Output = Result<Completions, CellError>> + use<> {
        self.request(Request::Complete(cursor))
    }

    pub fn help(&self, cursor: Cursor) -> impl Future<Output = Result<Option<Help>, CellError>> + use<> {
        self.request(Request::Help(cursor))
    }

    pub fn tables(&self, session: &str) -> impl Future<Output = Result<Vec<Table>, CellError>> + use<> {
        self.request(Request::Tables { session: session.to_owned() })
    }

    pub fn reset(&self, session: &str) -> impl Future<Output = Result<(), CellError>> + use<> {
        self.request(Request::Reset { session: session.to_owned() })
    }

    /// See [`Request::Call`].
    pub fn call(
        &self,
        session: &str,
        cell: &str,
        name: &str,
        arguments: serde_json::Value,
    ) -> impl Future<Output = Result<serde_json::Value, CellError>> + use<> {
        let (session, cell, name) = (session.to_owned(), cell.to_owned(), name.to_owned());
        self.request(Request::Call { session, cell, name, arguments })
    }

    /// See [`Request::Prepare`]. Nothing in `source` runs.
    pub fn prepare(&self, source: &str) {
        drop(self.0.enqueue(Request::Prepare { source: source.to_owned() }));
    }

    /// Whether a request made now would have to wait.
    pub fn is_busy(&self) -> bool {
        self.0.is_busy()
    }

    /// Interrupts the running request and drops the queued ones. Restarts only if the code ignores it.
    pub fn stop(&self) {
        self.0.stop();
    }

    /// Forgets all variables and keeps the files.
    pub fn restart(&self) {
        self.0.restart();
    }

    pub fn set_executors(&self, count: u32) {
        self.0.set_executors(count);
    }

    /// The working directory, sorted by path, without the sample files.
    pub fn files(&self) -> Vec<(String, Blob)> {
        self.0.files()
    }

    pub fn put_file(&self, path: &str, content: Blob) -> Result<(), String> {
        self.0.change_files(vec![FileChange { path: path.to_owned(), content: Some(content) }])
    }

    /// Removes a file, or a folder with all that it holds; `""` is the whole working directory.
    pub fn delete_file(&self, path: &str) -> Result<(), String> {
        let doomed = self.files().into_iter().filter(|(file, _)| std::path::Path::new(file).starts_with(path));
        self.0.change_files(doomed.map(|(path, _)| FileChange { path, content: None }).collect())
    }

    /// The paths and sizes of the sample files, such as `data/flights.parquet`.
    pub async fn samples(&self) -> Result<Vec<(String, u64)>, String> {
        let sizes = self.0.assets().await?.sizes();
        Ok(sizes.into_iter().filter(|(name, _)| name.starts_with("data/")).collect())
    }

    pub async fn sample(&self, path: &str) -> Result<Blob, String> {
        self.0.assets().await?.get(path).await
    }

    /// Puts every asset in the browser's cache, for use offline. Reports the share that is done.
    pub async fn download_all(&self, on_progress: impl Fn(f64)) -> Result<(), String> {
        self.0.assets().await?.download_all(on_progress).await
    }
}
