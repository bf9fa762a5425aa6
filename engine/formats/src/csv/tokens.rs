//! Cuts a record into cells.

use kindling_types::{Error, Exception, Result};
use memchr::memchr3;

use super::{Dialect, StrayQuotes};

/// The cells of one record. Most are ranges of the record's own text.
#[derive(Default)]
pub struct Cells {
    cells: Vec<Cell>,
    /// The text of cells that had escapes.
    rewritten: String,
    /// Whether the record broke a limit, or a rule for quotes.
    refused: bool,
    /// Whether the text ended inside quotes.
    pub is_open: bool,
}

#[derive(Clone, Copy)]
enum Cell {
    Missing,
    Plain(usize, usize),
    Rewritten(usize, usize),
}

impl Cells {
    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// `None` for a cell with nothing in it; a pair of quotes gives empty text.
    pub fn get<'a>(&'a self, record: &'a str, index: usize) -> Option<&'a str> {
        match *self.cells.get(index)? {
            Cell::Missing => None,
            Cell::Plain(start, end) => Some(&record[start..end]),
            Cell::Rewritten(start, end) => Some(&self.rewritten[start..end]),
        }
    }

    pub fn texts<'a>(&'a self, record: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        (0..self.len()).map(|index| self.get(record, index).unwrap_or_default())
    }

    pub fn check(&self, record: &str) -> Result<()> {
        if !self.refused {
            return Ok(());
        }
        let shown: String = record.chars().take(1000).collect();
        let message =
            format!("Malformed CSV record, by maxColumns, maxCharsPerColumn or unescapedQuoteHandling: {shown}");
        Err(Error::spark(Exception::Runtime, "MALFORMED_CSV_RECORD", message))
    }

    /// Reads all of `text` as one record, in which a line feed is an ordinary character.
    pub(super) fn read_single(&mut self, text: &str, dialect: &Dialect) {
        // UTF-8 never has this byte.
        self.read_until(0xff, text, dialect);
    }

    /// Reads the record that starts `text`, up to a line feed outside quotes, and gives its length.
    pub(super) fn read(&mut self, text: &str, dialect: &Dialect) -> usize {
        self.read_until(b'\n', text, dialect)
    }

    fn read_until(&mut self, ending: u8, text: &str, dialect: &Dialect) -> usize {
        self.cells.clear();
        self.rewritten.clear();
        (self.refused, self.is_open) = (false, false);
        let (scanner, mut at) = (Scanner { bytes: text.as_bytes(), dialect, ending }, 0);
        loop {
            if dialect.trim_start {
                at = scanner.skip_blanks(at);
            }
            let cell;
            if dialect.quote.is_some() && scanner.bytes.get(at) == dialect.quote.as_ref() {
                (cell, at) = self.quoted(text, &scanner, at + 1);
            } else {
                let end = scanner.cell_end(at);
                let kept = scanner.trimmed(at, end);
                (cell, at) = (if kept == at { Cell::Missing } else { Cell::Plain(at, kept) }, end);
            }
            self.cells.push(cell);
            if at >= text.len() || scanner.bytes[at] == ending {
                break;
            }
            at += dialect.delimiter.len();
        }
        let too_long = |index| self.get(text, index).is_some_and(|cell| cell.chars().count() > dialect.max_chars);
        self.refused |= self.len() > dialect.max_columns || (at > dialect.max_chars && (0..self.len()).any(too_long));
        at
    }

    /// Reads from after an opening quote, and gives the cell and where it ends.
    fn quoted(&mut self, text: &str, scanner: &Scanner, start: usize) -> (Cell, usize) {
        let (Scanner { bytes, dialect, .. }, first) = (scanner, self.rewritten.len());
        let quote = dialect.quote.unwrap_or_default();
        let (escape, escape_escape) = (dialect.escape.unwrap_or(quote), dialect.escape_escape.unwrap_or(quote));
        // The text from `pending` to `at` is part of the cell, but is not yet copied.
        let (mut pending, mut at) = (start, start);
        let (kept, end) = loop {
            let Some(offset) = memchr3(quote, escape, escape_escape, &bytes[at..]) else {
                self.is_open = true;
                // Spark keeps a quote that nothing follows.
                if start == text.len() {
                    return (Cell::Plain(start - 1, start), start);
                }
                break (text.len(), text.len());
            };
            at += offset;
            let (current, next) = (Some(bytes[at]), bytes.get(at + 1).copied());
            if (current == dialect.escape && next == Some(quote))
                || (current == dialect.escape_escape && next == dialect.escape)
            {
                self.rewritten.push_str(&text[pending..at]);
                (pending, at) = (at + 1, (at + 2).min(text.len()));
                continue;
            }
            if next.is_none() && current != Some(quote) {
                self.is_open = true;
                break (at, text.len());
            }
            if current != Some(quote) || next == Some(quote) {
                at += 1;
                continue;
            }
            let after = scanner.skip_blanks(at + 1);
            if scanner.ends_cell(after) {
                break (at, after);
            }
            match dialect.stray_quotes {
                StrayQuotes::StopAtClosingQuote => at += 1,
                StrayQuotes::StopAtDelimiter => {
                    if next != dialect.escape || escape == quote {
                        self.rewritten.insert(first, quote.into());
                    }
                    let end = scanner.cell_end(after);
                    break (scanner.trimmed(after, end), end);
                }
                StrayQuotes::Skip | StrayQuotes::Raise => {
                    self.refused |= dialect.stray_quotes == StrayQuotes::Raise;
                    return (Cell::Missing, scanner.cell_end(after));
                }
            }
        };
        if pending == start && self.rewritten.len() == first {
            return (Cell::Plain(start, kept), end);
        }
        self.rewritten.push_str(&text[pending..kept]);
        (Cell::Rewritten(first, self.rewritten.len()), end)
    }
}

struct Scanner<'a> {
    bytes: &'a [u8],
    dialect: &'a Dialect,
    ending: u8,
}

impl Scanner<'_> {
    fn ends_cell(&self, at: usize) -> bool {
        let rest = &self.bytes[at..];
        rest.first().is_none_or(|byte| *byte == self.ending) || rest.starts_with(self.dialect.delimiter.as_bytes())
    }

    fn cell_end(&self, mut at: usize) -> usize {
        let delimiter = self.dialect.delimiter.as_bytes();
        loop {
            // Cells are too short for a vectorised search to pay.
            at += self.bytes[at..].iter().take_while(|byte| **byte != delimiter[0] && **byte != self.ending).count();
            if delimiter.len() == 1 || self.ends_cell(at) {
                return at;
            }
            at += 1;
        }
    }

    fn skip_blanks(&self, mut at: usize) -> usize {
        while !self.ends_cell(at) && self.bytes[at] <= b' ' {
            at += 1;
        }
        at
    }

    fn trimmed(&self, start: usize, end: usize) -> usize {
        end - self.bytes[start..end].iter().rev().take_while(|byte| self.dialect.trim_end && **byte <= b' ').count()
    }
}
