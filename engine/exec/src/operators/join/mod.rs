//! Every kind of join, by every strategy: one side is held, and the other streams past it and sets the row order.

mod matcher;
mod pairs;

use std::rc::Rc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, RecordBatch};
use arrow::buffer::NullBuffer;
use kindling_functions::{Attribute, Evaluator};
use kindling_plan::{Join, JoinKind, JoinStrategy, Side};
use kindling_types::{Error, Exception, Result};

pub(crate) use self::matcher::BuildSide;
use self::matcher::{Candidates, Matcher};
use self::pairs::{NONE, Pairs};
use super::rows::keep_rows;
use crate::batches::{batch_bytes, deferred, generated, rows_per_batch, unnamed_batch};
use crate::context::{Evaluators, Reservation};
use crate::{Batches, Context, Input, Step};

pub(super) fn join(join: &Join, step: &Step, left: Input, right: Input, context: &Context) -> Result<Batches> {
    let strategy = join.strategy.ok_or_else(|| Error::internal("a join without a strategy"))?;
    let builds_left = match strategy {
        _ if join.kind == JoinKind::NullAwareAnti => false,
        JoinStrategy::BroadcastHash(side)
        | JoinStrategy::ShuffledHash(side)
        | JoinStrategy::BroadcastNestedLoop(side) => side == Side::Left,
        JoinStrategy::SortMerge => join.kind == JoinKind::RightOuter,
        JoinStrategy::Cartesian => false,
    };
    let both: Vec<Attribute> = left.columns.iter().chain(right.columns.iter()).cloned().collect();
    let condition = join.condition.as_ref().map(|condition| {
        let read: Vec<_> = condition.columns().collect();
        let unread = both.iter().map(|column| !read.contains(&column.id)).collect();
        Ok::<_, Error>((context.evaluator(condition, &both)?, unread))
    });
    let left_keys = context.evaluators(join.keys.iter().map(|key| &key.left), &left.columns)?;
    let right_keys = context.evaluators(join.keys.iter().map(|key| &key.right), &right.columns)?;
    let ((build, build_keys), (stream, stream_keys)) = match ((left, left_keys), (right, right_keys)) {
        (left, right) if builds_left => (left, right),
        (left, right) => (right, left),
    };
    let null_safe: Vec<_> = join.keys.iter().map(|key| key.null_safe).collect();
    let (kind, condition, unread, context) = (join.kind, condition.transpose()?, step.unread.clone(), context.clone());
    let is_broadcast = matches!(strategy, JoinStrategy::BroadcastHash(side) | JoinStrategy::BroadcastNestedLoop(side) if (side == Side::Left) == builds_left);
    let shared_as = (is_broadcast && step.topmost).then_some(step.id);
    Ok(deferred(move || {
        let prepare = || BuildSide::new(build, &build_keys, null_safe, strategy, &context);
        let build = match shared_as {
            Some(id) => context.task.host.broadcasts.get(id, prepare)?,
            None => Rc::new(prepare()?),
        };
        let (rows, mut memory) = (build.rows.num_rows(), context.reserve());
        memory.grow(build.bytes)?;
        let mut joiner = Joiner {
            kind,
            builds_left,
            build,
            build_matched: Vec::new(),
            build_done: 0,
            condition,
            unread,
            no_rows: RecordBatch::new_empty(crate::batches::schema_of(&stream.columns)),
            stream_keys,
            _memory: memory,
        };
        joiner.build_matched.resize(if joiner.keeps(true) { rows } else { 0 }, false);
        let needs_stream = rows > 0 || joiner.keeps(false) && kind != JoinKind::LeftSemi;
        let (mut stream, mut probe) = (needs_stream.then_some(stream.batches), None::<Probe>);
        Ok(generated(move || {
            if probe.as_ref().is_none_or(Probe::is_done) {
                let Some(batch) = stream.as_mut().and_then(Iterator::next) else {
                    stream = None;
                    return joiner.remaining_build_rows();
                };
                probe = Some(joiner.probe(batch?)?);
            }
            probe.as_mut().map(|probe| joiner.advance(probe)).transpose()
        }))
    }))
}

struct Joiner {
    kind: JoinKind,
    builds_left: bool,
    build: Rc<BuildSide>,
    /// Empty unless the join keeps the build side.
    build_matched: Vec<bool>,
    /// Build rows before this one need no more attention.
    build_done: u32,
    /// With the columns that it does not read.
    condition: Option<(Evaluator, Vec<bool>)>,
    unread: Vec<bool>,
    /// An empty batch of the streamed side.
    no_rows: RecordBatch,
    stream_keys: Evaluators,
    _memory: Reservation,
}

/// A streamed batch on its way through the join.
struct Probe {
    batch: RecordBatch,
    keys: Vec<ArrayRef>,
    candidates: Candidates,
    /// The first of `candidates` that is not used up, and how many of its rows have been tried.
    next: usize,
    tried: u32,
    matched: Vec<bool>,
    /// Rows before this one need no more attention.
    done: u32,
    most_pairs: usize,
}

impl Probe {
    fn is_done(&self) -> bool {
        self.done as usize == self.batch.num_rows()
    }
}

impl Joiner {
    /// Whether the output needs to know which rows of the build side, or else of the streamed side, found no match.
    fn keeps(&self, build: bool) -> bool {
        match self.kind {
            JoinKind::Inner | JoinKind::Cross => false,
            JoinKind::FullOuter => true,
            JoinKind::RightOuter => build != self.builds_left,
            _ => build == self.builds_left,
        }
    }

    fn gives_left_only(&self) -> bool {
        matches!(self.kind, JoinKind::LeftSemi | JoinKind::LeftAnti | JoinKind::NullAwareAnti | JoinKind::Existence)
    }

    fn probe(&mut self, batch: RecordBatch) -> Result<Probe> {
        let (keys, rows) = (self.stream_keys.evaluate(&batch)?, batch.num_rows());
        let candidates = self.build.matcher.borrow_mut().candidates(&keys, rows)?;
        let most_pairs = rows_per_batch(self.build.row_bytes + batch_bytes(&batch) / rows as u64);
        let matched = vec![false; if self.keeps(false) { rows } else { 0 }];
        Ok(Probe { batch, keys, candidates, next: 0, tried: 0, matched, done: 0, most_pairs })
    }

    /// Tries one batch's worth of pairs. The result may be empty.
    fn advance(&mut self, probe: &mut Probe) -> Result<RecordBatch> {
        let mut pairs = self.next_pairs(probe);
        if let Some((condition, unread)) = &self.condition {
            let passed =
                condition.evaluate(&pairs.take(&probe.batch, &self.build.rows, self.builds_left, unread)?)?;
            pairs.retain(passed.as_boolean_opt());
        }
        let done = probe.candidates.get(probe.next).map_or(probe.batch.num_rows() as u32, |(row, _)| *row);
        let finished = std::mem::replace(&mut probe.done, done)..done;
        // Spark raises another class of error for a subquery that is not correlated.
        let correlated = self.condition.is_some() || !self.stream_keys.is_empty();
        let single = (self.kind == JoinKind::LeftSingle).then_some(if correlated {
            Exception::Runtime
        } else {
            Exception::Spark
        });
        if self.keeps(true) {
            mark(&mut self.build_matched, &pairs.build, single)?;
        }
        if self.keeps(false) {
            mark(&mut probe.matched, &pairs.stream, single)?;
        }
        if self.gives_left_only() {
            return match probe.is_done() && !self.builds_left {
                true => self.left_rows(&probe.batch, self.null_aware(probe)),
                false => Ok(self.no_rows.clone()),
            };
        }
        if self.keeps(false) {
            pairs = self.with_unmatched(&pairs, probe, finished);
        }
        pairs.take(&probe.batch, &self.build.rows, self.builds_left, &self.unread)
    }

    fn next_pairs(&self, probe: &mut Probe) -> Pairs {
        let mut pairs = Pairs::with_capacity(probe.most_pairs.min(probe.candidates.len() - probe.next));
        let matcher = self.build.matcher.borrow();
        let first_is_enough = self.gives_left_only() && !self.builds_left;
        let most_each = if first_is_enough && self.condition.is_none() { 1 } else { u32::MAX };
        while let Some((row, places)) = probe.candidates.get(probe.next) {
            if first_is_enough && probe.matched[*row as usize] {
                (probe.next, probe.tried) = (probe.next + 1, 0);
                continue;
            }
            let start = places.start + probe.tried;
            let wanted = (places.end - start).min(most_each);
            let taken = wanted.min((probe.most_pairs - pairs.stream.len()) as u32);
            matcher.extend(&mut pairs.build, start..start + taken);
            (0..taken).for_each(|_| pairs.stream.push(*row));
            if taken < wanted {
                probe.tried += taken;
                break;
            }
            (probe.next, probe.tried) = (probe.next + 1, 0);
        }
        pairs
    }

    /// Puts the `finished` rows that found no match in their places. A full merge does that for build rows too.
    fn with_unmatched(&mut self, pairs: &Pairs, probe: &Probe, finished: std::ops::Range<u32>) -> Pairs {
        let mut all = Pairs::with_capacity(pairs.stream.len().max(finished.len()));
        let interleaves =
            self.kind == JoinKind::FullOuter && matches!(*self.build.matcher.borrow(), Matcher::Merge { .. });
        let mut matches = pairs.stream.iter().zip(&pairs.build).peekable();
        for row in finished.start..=finished.end {
            if let Some((_, places)) = probe.candidates.get(row as usize).filter(|_| interleaves) {
                let passed = self.build_done..places.start.max(self.build_done);
                self.build_done = passed.end;
                passed.filter(|build| !self.build_matched[*build as usize]).for_each(|build| all.push(NONE, build));
            }
            while let Some((_, build)) = matches.next_if(|(stream, _)| **stream == row) {
                all.push(row, *build);
            }
            if row < finished.end && !probe.matched[row as usize] {
                all.push(row, NONE);
            }
        }
        all
    }

    /// Under `NOT IN`, a null on either side counts as a match, unless the build side is empty.
    fn null_aware(&self, probe: &Probe) -> BooleanArray {
        let matched = BooleanArray::from(probe.matched.clone());
        if self.kind != JoinKind::NullAwareAnti || self.build.rows.num_rows() == 0 {
            return matched;
        }
        let nulls = match self.build.has_null_key {
            true => Some(NullBuffer::new_null(matched.len())),
            false => probe.keys.first().and_then(|key| key.logical_nulls()),
        };
        nulls.map_or(matched.clone(), |nulls| (matched.values() | &!nulls.inner()).into())
    }

    fn left_rows(&self, left: &RecordBatch, matched: BooleanArray) -> Result<RecordBatch> {
        match self.kind {
            JoinKind::Existence => {
                let columns = left.columns().iter().cloned().chain([std::sync::Arc::new(matched) as ArrayRef]);
                unnamed_batch(columns.collect(), left.num_rows())
            }
            JoinKind::LeftSemi => keep_rows(left, &matched),
            _ => keep_rows(left, &(!matched.values()).into()),
        }
    }

    /// Once the stream has ended: the next batch of the build rows that the join keeps.
    fn remaining_build_rows(&mut self) -> Result<Option<RecordBatch>> {
        let start = self.build_done as usize;
        let end = self.build_matched.len().min(start + rows_per_batch(self.build.row_bytes));
        if start >= end {
            return Ok(None);
        }
        self.build_done = end as u32;
        if self.gives_left_only() {
            let matched = self.build_matched[start..end].to_vec().into();
            return self.left_rows(&self.build.rows.slice(start, end - start), matched).map(Some);
        }
        let mut pairs = Pairs::with_capacity(end - start);
        (start..end).filter(|row| !self.build_matched[*row]).for_each(|row| pairs.push(NONE, row as u32));
        pairs.take(&self.no_rows, &self.build.rows, self.builds_left, &self.unread).map(Some)
    }
}

fn mark(matched: &mut [bool], rows: &[u32], on_second_match: Option<Exception>) -> Result<()> {
    for row in rows {
        if std::mem::replace(&mut matched[*row as usize], true)
            && let Some(exception) = on_second_match
        {
            let message = "More than one row returned by a subquery used as an expression.";
            return Err(Error::spark(exception, "SCALAR_SUBQUERY_TOO_MANY_ROWS", message));
        }
    }
    Ok(())
}
