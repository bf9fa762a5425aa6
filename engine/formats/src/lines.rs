//! The lines of a split. A line belongs to the split that holds the byte before it, as in Hadoop.

use std::io::Read;

use kindling_types::Result;
use memchr::{memchr2, memmem};

use crate::Split;
use crate::codec::{Codec, damaged};

pub const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";
const FILL_BYTES: u64 = 256 << 10;

pub struct Lines {
    source: Box<dyn Read + Send>,
    /// Without one, a line ends at LF, CR or CRLF.
    separator: Option<Vec<u8>>,
    buffer: Vec<u8>,
    /// Where the next line starts, in the buffer and in the file.
    next: usize,
    position: u64,
    end: u64,
    exhausted: bool,
}

impl Lines {
    pub fn of_split(split: &Split, separator: Option<Vec<u8>>) -> Result<Lines> {
        let (codec, range) = (Codec::of_path(&split.range.path), &split.range);
        let mut lines = Lines::new(codec.open(&split.content, range.start)?, separator);
        if codec == Codec::None {
            (lines.position, lines.end) = (range.start, range.start + range.length);
        }
        if range.start > 0 {
            lines.next()?;
        }
        Ok(lines)
    }

    pub fn new(source: Box<dyn Read + Send>, separator: Option<Vec<u8>>) -> Lines {
        Lines { source, separator, buffer: vec![], next: 0, position: 0, end: u64::MAX, exhausted: false }
    }

    /// Makes the first line ending the only one.
    pub fn keep_to_first_ending(&mut self) -> Result<()> {
        if let Some((length, with_ending)) = self.measure()?.filter(|(length, with_ending)| length < with_ending) {
            self.separator = Some(self.buffer[self.next + length..self.next + with_ending].to_vec());
        }
        Ok(())
    }

    pub fn next(&mut self) -> Result<Option<&[u8]>> {
        if self.position > self.end {
            return Ok(None);
        }
        let Some((length, with_ending)) = self.measure()? else { return Ok(None) };
        let line = &self.buffer[self.next..self.next + length];
        let unmarked = if self.position == 0 { line.strip_prefix(UTF8_MARK) } else { None };
        self.next += with_ending;
        self.position += with_ending as u64;
        Ok(Some(unmarked.unwrap_or(line)))
    }

    /// Buffers the next line, and gives its length without and with its ending.
    fn measure(&mut self) -> Result<Option<(usize, usize)>> {
        loop {
            let rest = &self.buffer[self.next..];
            let ending = match &self.separator {
                Some(separator) => memmem::find(rest, separator).map(|at| (at, at + separator.len())),
                None => {
                    memchr2(b'\n', b'\r', rest).map(|at| (at, at + 1 + usize::from(rest[at..].starts_with(b"\r\n"))))
                }
            };
            match ending {
                Some(found) if found.1 < rest.len() || self.exhausted => return Ok(Some(found)),
                None if self.exhausted => return Ok((!rest.is_empty()).then_some((rest.len(), rest.len()))),
                _ => {}
            }
            // Doubling keeps the search of a very long line linear.
            let wanted = FILL_BYTES.max(rest.len() as u64);
            self.buffer.drain(..std::mem::take(&mut self.next));
            self.exhausted = (&mut self.source).take(wanted).read_to_end(&mut self.buffer).map_err(damaged)? == 0;
        }
    }
}

/// All of a file, decompressed.
pub fn read_whole(split: &Split) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(split.range.size as usize);
    Codec::of_path(&split.range.path).open(&split.content, 0)?.read_to_end(&mut bytes).map_err(damaged)?;
    Ok(bytes)
}
