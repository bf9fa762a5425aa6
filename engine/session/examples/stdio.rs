//! Serves Spark Connect calls over standard input and output, for `native.py`. Tasks run in this one thread.
//!
//! Every frame starts with its length, as four little-endian bytes. A call is two frames, the method and the request.
//! The answer is any number of `+` responses or one `-` status, then `!` with its runs, then an empty frame.

mod client_python;

use std::io::{self, Read, Write};
use std::rc::Rc;
use std::sync::Arc;
use std::time::UNIX_EPOCH;
use std::{env, fs};

use bytes::Bytes;
use client_python::ClientPython;
use kindling_exec::{Host, Python};
use kindling_session::{Defaults, Reply, Service};
use kindling_types::{Blob, Error, FileInfo, FileSystem, Result};

/// The working folder is the parent process's, which changes it between cases.
struct Disk(std::cell::RefCell<String>);

impl FileSystem for Disk {
    fn working_folder(&self) -> String {
        self.0.borrow().clone()
    }

    fn info(&self, path: &str) -> Result<Option<FileInfo>> {
        Ok(fs::metadata(path).ok().map(|found| {
            let modified = found.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            let modified = modified.unwrap_or_default().as_millis() as i64;
            FileInfo { path: path.to_owned(), is_folder: found.is_dir(), size: found.len(), modified }
        }))
    }

    fn list(&self, folder: &str) -> Result<Vec<FileInfo>> {
        let entries = fs::read_dir(folder).map_err(Error::internal)?.flatten();
        entries.filter_map(|entry| self.info(&entry.path().to_string_lossy()).transpose()).collect()
    }

    fn open(&self, path: &str) -> Result<Blob> {
        Ok(Arc::new(Bytes::from(fs::read(path).map_err(Error::internal)?)))
    }

    fn make_folder(&self, path: &str) -> Result<()> {
        fs::create_dir_all(path).map_err(Error::internal)
    }

    fn write(&self, path: &str, content: Blob) -> Result<()> {
        fs::write(path, content.read(0..content.size())?).map_err(Error::internal)
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        fs::rename(from, to).map_err(Error::internal)
    }

    fn remove(&self, path: &str) -> Result<()> {
        fs::remove_dir_all(path).or_else(|_| fs::remove_file(path)).map_err(Error::internal)
    }
}

fn read_frame() -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    io::stdin().read_exact(&mut length)?;
    let mut frame = vec![0; u32::from_le_bytes(length) as usize];
    io::stdin().read_exact(&mut frame).map(|()| frame)
}

fn write_frame(mark: &[u8], body: &[u8]) -> io::Result<()> {
    io::stdout().write_all(&[&((mark.len() + body.len()) as u32).to_le_bytes(), mark, body].concat())
}

fn serve() -> io::Result<()> {
    let disk = Rc::new(Disk(env::current_dir()?.to_string_lossy().into_owned().into()));
    let settings = vec![("spark.sql.shuffle.partitions".into(), "4".into())];
    let python: Option<Rc<dyn Python>> = Some(Rc::new(ClientPython::default()));
    let mut service = Service::new(disk.clone(), python.clone(), Defaults { settings });
    let host = Host::new(python, || false);
    while let (Ok(method), Ok(request)) = (read_frame(), read_frame()) {
        if method == b"cd" {
            disk.0.replace(String::from_utf8_lossy(&request).into_owned());
            continue;
        }
        let call = service.submit(&String::from_utf8_lossy(&method), &request);
        loop {
            match service.poll(call) {
                Reply::Pending => while service.cluster().run_in_driver(&host) {},
                Reply::Need(address) => return Err(io::Error::other(format!("cannot fetch {address}"))),
                Reply::Done(responses) => {
                    break responses.iter().try_for_each(|response| write_frame(b"+", response))?;
                }
                Reply::Failed(status) => break write_frame(b"-", &status)?,
            }
        }
        write_frame(b"!", &serde_json::to_vec(&service.take_runs())?)?;
        write_frame(b"", b"")?;
        io::stdout().flush()?;
    }
    Ok(())
}

fn main() -> io::Result<()> {
    // An unoptimised build needs far more stack than the browser's does.
    let server = std::thread::Builder::new().stack_size(512 << 20).spawn(serve)?;
    server.join().map_err(|_| io::Error::other("the engine panicked"))?
}
