//! Feeds a worker batches of arguments, and keeps their rows until the results come back.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use arrow::array::{ArrayRef, RecordBatch};
use kindling_types::{DataType, Error, Result, SqlConf};

use super::arrow_form::{Encoder, check_nulls};
use super::calls::Setup;
use super::channel::{Channel, Outgoing};
use super::kind;
use super::pickle::{Converter, Object, Pickle, pickle_rows};
use crate::batches::{batch_bytes, generated, merge};
use crate::{Batches, Context, Input};

/// Rows in order of arrival.
#[derive(Default)]
pub struct Queue {
    batches: VecDeque<RecordBatch>,
    pub rows: usize,
}

impl Queue {
    fn push(&mut self, batch: RecordBatch) {
        self.rows += batch.num_rows();
        self.batches.push_back(batch);
    }

    /// The first rows, of which there must be at least one.
    pub fn take(&mut self, mut rows: usize) -> Result<RecordBatch> {
        self.rows = self.rows.checked_sub(rows).ok_or_else(|| Error::internal("Python gave too many results"))?;
        let mut pieces = Vec::new();
        while rows > 0
            && let Some(mut piece) = self.batches.pop_front()
        {
            if piece.num_rows() > rows {
                self.batches.push_front(piece.slice(rows, piece.num_rows() - rows));
                piece = piece.slice(0, rows);
            }
            rows -= piece.num_rows();
            pieces.push(piece);
        }
        merge(pieces)
    }
}

pub fn is_pickled(eval_type: i32) -> bool {
    matches!(eval_type, kind::PICKLED | kind::PICKLED_TABLE)
}

/// The most rows that cross at once.
pub fn batch_rows(eval_type: i32, conf: &SqlConf) -> usize {
    let key = match is_pickled(eval_type) {
        true => "spark.sql.execution.python.udf.maxRecordsPerBatch",
        false => "spark.sql.execution.arrow.maxRecordsPerBatch",
    };
    let rows: i64 = conf.get(key).and_then(|value| value.trim().parse().ok()).unwrap_or(10_000);
    usize::try_from(rows).ok().filter(|&rows| rows > 0).unwrap_or(usize::MAX)
}

/// Full batches, as Spark cuts them, and then the rest.
pub fn rebatched(batches: Batches, eval_type: i32, context: &Context) -> Batches {
    let most_rows = batch_rows(eval_type, &context.conf);
    let most_bytes = context.conf.bytes("spark.sql.execution.arrow.maxBytesPerBatch", 64 << 20).max(1) as u64;
    let (mut batches, mut queue) = (batches.fuse(), Queue::default());
    generated(move || {
        let mut bytes: u64 = queue.batches.iter().map(batch_bytes).sum();
        while queue.rows < most_rows
            && bytes < most_bytes
            && let Some(batch) = batches.next().transpose()?
        {
            bytes += batch_bytes(&batch);
            queue.push(batch);
        }
        let fitting = (queue.rows as u64 * most_bytes.min(bytes)).div_ceil(bytes.max(1)) as usize;
        let rows = if bytes > most_bytes { fitting } else { queue.rows };
        (rows > 0).then(|| queue.take(rows.min(most_rows))).transpose()
    })
}

/// Starts the calls of `setup` on `input`. The queue gets the `kept` columns of each row that is sent.
pub fn open(setup: Setup, input: Input, kept: Vec<usize>, context: &Context) -> Result<(Channel, Rc<RefCell<Queue>>)> {
    let queue = Rc::new(RefCell::new(Queue::default()));
    let (sent, arguments) = (queue.clone(), context.evaluators(&setup.arguments, &input.columns)?);
    let batches = rebatched(input.batches, setup.eval_type, context).map(move |batch| {
        let batch = batch?;
        sent.borrow_mut().push(batch.project(&kept)?);
        Ok((arguments.evaluate(&batch)?, batch.num_rows()))
    });
    let types: Vec<_> = setup.input.iter().map(|field| field.data_type.clone()).collect();
    let conf = context.conf.clone();
    let arrow = (!is_pickled(setup.eval_type)).then(|| Encoder::new(&setup.input, false, &context.conf)).transpose()?;
    let channel = Channel::open(context, setup, batches, move |(columns, rows)| {
        let part = match &arrow {
            Some(encoder) => encoder.encode(columns, rows)?,
            None => pickle_rows(&columns, &types, rows, &conf)?,
        };
        Ok(Outgoing { rows, parts: vec![part], ..Outgoing::default() })
    })?;
    Ok((channel, queue))
}

/// One pickled function's results as a column. Those that become NULL are counted.
pub fn unpickled<'a>(
    pickle: &Pickle<'a>,
    results: &[Object<'a>],
    function: &str,
    declared: &DataType,
    context: &Context,
) -> Result<ArrayRef> {
    let mut converter = Converter::new(pickle);
    let column = converter.column(results, declared)?;
    if let Some((returned, declared)) = converter.first_mismatch {
        let nulled =
            kindling_report::Nulled { function: function.into(), returned, declared, values: converter.nulled };
        context.python_metrics(|metrics| metrics.add_nulled(nulled));
    }
    check_nulls(&column, declared)?;
    Ok(column)
}
