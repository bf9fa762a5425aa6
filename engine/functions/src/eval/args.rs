//! What a kernel is given, and the loops that most kernels share.

use std::any::Any;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{Array, ArrayRef};
use arrow::buffer::NullBuffer;
use kindling_types::{DataType, Error, Result, SqlConf, Value};

use super::{Column, Node, Scope, View};
use crate::table::{Function, OnError};

/// A call's evaluated arguments. When all are constant there is one row.
pub struct Args<'a> {
    pub columns: &'a [Column],
    pub rows: usize,
    pub conf: &'a SqlConf,
    pub partition: u32,
    /// The row's name, for kernels that serve several.
    pub name: &'static str,
    node: &'a Node,
    views: Vec<View<'a>>,
    nulls: Option<NullBuffer>,
    on_error: OnError,
}

/// One row of the arguments. Reading an argument as a type that it does not have gives zero or an empty string.
pub struct Row<'a> {
    args: &'a Args<'a>,
    pub index: usize,
}

impl<'a> Args<'a> {
    pub(super) fn new(
        node: &'a Node,
        function: &Function,
        columns: &'a [Column],
        rows: usize,
        scope: &Scope<'a>,
    ) -> Self {
        Args {
            columns,
            rows,
            conf: scope.conf,
            partition: scope.partition,
            name: function.name,
            node,
            views: columns.iter().map(|column| View::of(&column.array)).collect(),
            nulls: if function.strict { any_null(columns, rows) } else { None },
            on_error: function.on_error,
        }
    }

    /// How many arguments there are.
    pub fn count(&self) -> usize {
        self.columns.len()
    }

    pub fn data_type(&self, index: usize) -> &'a DataType {
        &self.node.args[index].data_type
    }

    /// For a generator, this is an array of its structs.
    pub fn result_type(&self) -> &'a DataType {
        &self.node.data_type
    }

    /// The rows whose result is null because an argument is. `None` for a function that sees nulls.
    pub fn nulls(&self) -> Option<&NullBuffer> {
        self.nulls.as_ref()
    }

    /// An argument, with a value for each row.
    pub fn array(&self, index: usize) -> Result<ArrayRef> {
        self.columns[index].expand(self.rows)
    }

    /// Whether a row's error is raised, rather than made null.
    pub fn raises(&self) -> bool {
        self.on_error == OnError::Raise || self.on_error == OnError::RaiseIfAnsi && self.conf.ansi
    }

    /// State that lasts for this call's whole partition, made on first use. A call has one.
    pub fn prepared<S: Any + Send + Sync>(&self, make: impl FnOnce() -> Result<S>) -> Result<&'a S> {
        if self.node.state.get().is_none() {
            let _ = self.node.state.set(Box::new(make()?));
        }
        let state = self.node.state.get().and_then(|state| state.downcast_ref());
        state.ok_or_else(|| Error::internal(format!("{} prepared two kinds of state", self.name)))
    }

    /// For what is compiled from a string argument, such as a pattern. It is this call's prepared state.
    pub fn memo<S: Send + Sync + 'static>(&self) -> Result<&'a Memo<S>> {
        self.prepared(|| Ok(Memo::default()))
    }

    pub fn row(&self, index: usize) -> Row<'_> {
        Row { args: self, index }
    }

    /// The rows that are not null already.
    pub fn present_rows(&self) -> impl Iterator<Item = Row<'_>> {
        (0..self.rows).filter(|index| !self.is_skipped(*index)).map(|index| self.row(index))
    }

    /// Runs `body` for each row that is not null already.
    pub fn map(&self, mut body: impl FnMut(&Row) -> Result<Value>) -> Result<ArrayRef> {
        self.collect_values(&mut body)
    }

    /// Like [`map`](Self::map), for a `body` that appends the row's string to the buffer; `false` is null.
    pub fn map_text(&self, mut body: impl FnMut(&Row, &mut String) -> Result<bool>) -> Result<ArrayRef> {
        self.collect_text(&mut body)
    }

    #[inline]
    fn is_skipped(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    /// Passes on a row's error, unless this call makes it null.
    pub fn forgive(&self, error: Error) -> Result<()> {
        if self.raises() || !matches!(error, Error::Spark { .. }) { Err(error) } else { Ok(()) }
    }

    fn collect_values(&self, body: &mut dyn FnMut(&Row) -> Result<Value>) -> Result<ArrayRef> {
        super::build::collect_inline(self.rows, self.result_type(), |index| {
            if self.is_skipped(index) {
                return Ok(Value::Null);
            }
            body(&self.row(index)).or_else(|error| self.forgive(error).map(|()| Value::Null))
        })
    }

    fn collect_text(&self, body: &mut dyn FnMut(&Row, &mut String) -> Result<bool>) -> Result<ArrayRef> {
        super::build::collect_text_inline(self.rows, |index, text| {
            if self.is_skipped(index) {
                return Ok(false);
            }
            body(&self.row(index), text).or_else(|error| self.forgive(error).map(|()| false))
        })
    }
}

impl<'a> Deref for Row<'a> {
    type Target = Args<'a>;

    fn deref(&self) -> &Args<'a> {
        self.args
    }
}

impl<'a> Row<'a> {
    #[inline]
    fn locate(&self, arg: usize) -> (&View<'a>, usize) {
        (&self.args.views[arg], self.args.columns[arg].index(self.index))
    }

    pub fn is_null(&self, arg: usize) -> bool {
        let column = &self.columns[arg];
        column.array.is_null(column.index(self.index)) || column.array.data_type().is_null()
    }

    pub fn bool(&self, arg: usize) -> bool {
        matches!(self.locate(arg), (View::Boolean(values), at) if values.value(at))
    }

    /// Anything that `Value::Int` holds.
    #[inline]
    pub fn int(&self, arg: usize) -> i64 {
        let (view, at) = self.locate(arg);
        view.int(at)
    }

    #[inline]
    pub fn float(&self, arg: usize) -> f64 {
        let (view, at) = self.locate(arg);
        view.float(at)
    }

    /// Unscaled.
    pub fn decimal(&self, arg: usize) -> i128 {
        if let (View::Decimal(values), at) = self.locate(arg) { values[at] } else { 0 }
    }

    #[inline]
    pub fn str(&self, arg: usize) -> &'a str {
        let (view, at) = self.locate(arg);
        view.str(at)
    }

    /// Of a binary or a string.
    #[inline]
    pub fn bytes(&self, arg: usize) -> &'a [u8] {
        if let (View::Binary(values), at) = self.locate(arg) { values.value(at) } else { self.str(arg).as_bytes() }
    }

    pub fn value(&self, arg: usize) -> Value {
        let (view, at) = self.locate(arg);
        if self.columns[arg].array.is_null(at) { Value::Null } else { view.value(at) }
    }

    /// An array's elements, a struct's fields or a map's entries.
    pub fn list(&self, arg: usize) -> Arc<[Value]> {
        if let Value::List(values) = self.value(arg) { values } else { Arc::default() }
    }
}

/// Remembers what was last made from a string.
pub struct Memo<S>(Mutex<Option<(String, Arc<S>)>>);

impl<S> Default for Memo<S> {
    fn default() -> Self {
        Memo(Mutex::new(None))
    }
}

impl<S> Memo<S> {
    pub fn get(&self, source: &str, make: impl FnOnce(&str) -> Result<S>) -> Result<Arc<S>> {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match &*last {
            Some((known, made)) if known == source => Ok(made.clone()),
            _ => Ok(last.insert((source.to_owned(), Arc::new(make(source)?))).1.clone()),
        }
    }
}

/// The rows in which any column is null.
pub(crate) fn any_null(columns: &[Column], rows: usize) -> Option<NullBuffer> {
    columns.iter().fold(None, |found, column| match column.array.logical_nulls().filter(|x| x.null_count() > 0) {
        None => found,
        Some(_) if column.constant => Some(NullBuffer::new_null(rows)),
        Some(nulls) => NullBuffer::union(found.as_ref(), Some(&nulls)),
    })
}
