//! The records of a split.

use std::io::Cursor;
use std::ops::Range;

use kindling_types::Result;

use super::CsvOptions;
use super::tokens::Cells;
use crate::Split;
use crate::charset::Charset;
use crate::lines::{Lines, read_whole};

pub struct Source {
    lines: Lines,
    charset: Charset,
    /// For `multiLine`: lines read ahead, each with a line feed, and where the next record starts among them.
    ahead: String,
    next: usize,
    cells: Cells,
}

impl Source {
    pub fn open(split: &Split, options: &CsvOptions) -> Result<Source> {
        let separator =
            |charset: Charset| options.line_separator.as_ref().map(|text| charset.encode(text).into_owned());
        let (mut lines, charset) = if options.multi_line && options.charset != Charset::Utf8 {
            let text = options.charset.decode(&read_whole(split)?).into_owned();
            (Lines::new(Box::new(Cursor::new(text)), separator(Charset::Utf8)), Charset::Utf8)
        } else {
            (Lines::of_split(split, separator(options.charset))?, options.charset)
        };
        if options.multi_line {
            lines.keep_to_first_ending()?;
        }
        Ok(Source { lines, charset, ahead: String::new(), next: 0, cells: Cells::default() })
    }

    /// Gives the next record to `visit`, or `None` at the end.
    pub fn next<T>(
        &mut self,
        options: &CsvOptions,
        visit: impl FnOnce(&str, &Cells) -> Result<T>,
    ) -> Result<Option<T>> {
        if options.multi_line {
            return self.next_spanning(options)?.map(|range| visit(&self.ahead[range], &self.cells)).transpose();
        }
        while let Some(line) = self.lines.next()? {
            let line = self.charset.decode(line);
            if !options.skips(&line) {
                self.cells.read_single(&line, &options.dialect);
                return visit(&line, &self.cells).map(Some);
            }
        }
        Ok(None)
    }

    fn next_spanning(&mut self, options: &CsvOptions) -> Result<Option<Range<usize>>> {
        loop {
            let (start, rest) = (self.next, &self.ahead[self.next..]);
            if rest.starts_with('\n') || (!rest.is_empty() && rest.as_bytes().first() == options.comment.as_ref()) {
                self.next += rest.find('\n').map_or(rest.len(), |end| end + 1);
                continue;
            }
            let length = self.cells.read(rest, &options.dialect);
            if length < rest.len() {
                self.next += length + 1;
                return Ok(Some(start..start + length));
            }
            // The record is still open. Doubling what is read ahead keeps a quote that never closes linear.
            self.ahead.drain(..std::mem::take(&mut self.next));
            while self.ahead.len() <= 2 * length
                && let Some(line) = self.lines.next()?
            {
                self.ahead.extend([&*self.charset.decode(line), "\n"]);
            }
            if self.ahead.len() == length {
                self.next = length;
                return Ok((length > 0).then_some(0..length));
            }
        }
    }
}
