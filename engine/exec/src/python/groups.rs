//! Finds the groups of sorted input, and packs many of them into each message.

use std::ops::Range;

use arrow::array::{ArrayRef, RecordBatch};
use itertools::{EitherOrBoth, Itertools};
use kindling_functions::{Attribute, Expr};
use kindling_types::{Error, Result};

use super::arrow_form::Encoder;
use super::calls::Setup;
use super::channel::{Channel, Outgoing};
use super::rows::batch_rows;
use crate::context::Reservation;
use crate::keys::{comparable, run_bounds};
use crate::{Context, Input};

/// One partition of one input.
pub struct Groups {
    pub columns: Vec<Attribute>,
    pub rows: RecordBatch,
    pub keys: Vec<ArrayRef>,
    /// Adjacent, and in order.
    pub spans: Vec<Range<usize>>,
    _memory: Reservation,
}

impl Groups {
    pub fn read(input: Input, keys: &[Expr], context: &Context) -> Result<Groups> {
        let columns = input.columns.to_vec();
        let (rows, memory) = input.gather(context)?;
        let keys = context.evaluators(keys, &columns)?.evaluate(&rows)?;
        let bounds = run_bounds(&keys, rows.num_rows())?;
        let spans: Vec<_> = bounds.windows(2).map(|run| run[0] as usize..run[1] as usize).collect();
        context.count("groups", spans.len() as u64);
        context.count("largest group", spans.iter().map(Range::len).max().unwrap_or(0) as u64);
        Ok(Groups { columns, rows, keys, spans, _memory: memory })
    }

    pub fn evaluate(&self, exprs: &[Expr], context: &Context) -> Result<Vec<ArrayRef>> {
        context.evaluators(exprs, &self.columns)?.evaluate(&self.rows)
    }

    pub fn sizes(&self) -> Vec<usize> {
        self.spans.iter().map(Range::len).collect()
    }

    /// For each key of either side, in order, its rows on the left and on the right.
    pub fn paired_sizes(&self, right: &Groups) -> Result<[Vec<usize>; 2]> {
        if !self.keys.iter().map(|key| key.data_type()).eq(right.keys.iter().map(|key| key.data_type())) {
            return Err(Error::unsupported("cogroup with keys of different types; cast them to one type"));
        }
        let keys = comparable(&self.keys)?.against(&comparable(&right.keys)?)?;
        let pairs = self.spans.iter().merge_join_by(&right.spans, |left, right| keys.compare(left.start, right.start));
        let sizes = pairs.map(|pair: EitherOrBoth<_, _>| pair.map_any(Range::len, Range::len).or(0, 0));
        Ok(<[Vec<usize>; 2]>::from(sizes.unzip::<_, _, Vec<_>, Vec<_>>()))
    }
}

/// What one input sends.
pub struct Side {
    pub encoder: Encoder,
    pub columns: Vec<ArrayRef>,
    pub sizes: Vec<usize>,
}

/// Starts a worker on groups. With one side, a group larger than a batch is sent in several.
pub fn open(mut setup: Setup, sides: Vec<Side>, context: &Context) -> Result<Channel> {
    setup.grouped_sides = sides.len();
    let most = batch_rows(setup.eval_type, &context.conf);
    let mut sizes: Vec<_> = sides.iter().map(|side| side.sizes.clone()).collect();
    let (mut next, mut starts) = (0, vec![0; sides.len()]);
    let mut is_split = false;
    let packs = std::iter::from_fn(move || {
        let first = *sizes[0].get(next)?;
        let open = sizes.len() == 1 && first > most;
        let groups = if open {
            sizes[0][next] -= most;
            vec![vec![most]]
        } else {
            let rows = |group: usize| sizes.iter().map(|side| side[group]).sum::<usize>();
            let (mut end, mut total) = (next + 1, rows(next));
            while !is_split && end < sizes[0].len() && total + rows(end) <= most {
                total += rows(end);
                end += 1;
            }
            let start = std::mem::replace(&mut next, end);
            sizes.iter().map(|side| side[start..end].to_vec()).collect()
        };
        is_split = open;
        let advance = |(start, sizes): (&mut usize, &Vec<usize>)| {
            let span = *start..*start + sizes.iter().sum::<usize>();
            *start = span.end;
            span
        };
        let spans: Vec<_> = starts.iter_mut().zip(&groups).map(advance).collect();
        Some(Ok((spans, groups, open)))
    });
    Channel::open(context, setup, packs, move |(spans, groups, open)| {
        let parts = sides.iter().zip(&spans).map(|(side, span)| {
            let columns = side.columns.iter().map(|column| column.slice(span.start, span.len()));
            side.encoder.encode(columns.collect(), span.len())
        });
        Ok(Outgoing { rows: spans.iter().map(Range::len).sum(), parts: parts.try_collect()?, groups, open })
    })
}
