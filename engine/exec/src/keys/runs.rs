//! Runs of equal keys in sorted rows.

use arrow::array::{ArrayRef, RecordBatch};
use kindling_functions::{Expr, SortOrder};
use kindling_types::Result;

use super::Comparable;
use crate::batches::{batch_bytes, merge};
use crate::context::Reservation;
use crate::{Context, Input};

/// Rows that hold one or more whole runs.
pub(crate) struct Runs {
    pub batch: RecordBatch,
    /// Where each run starts, and then where the last ends.
    pub bounds: Vec<u32>,
    _memory: Reservation,
}

pub(crate) fn comparable(keys: &[ArrayRef]) -> Result<Comparable> {
    Comparable::new(keys, &vec![SortOrder::ASCENDING; keys.len()])
}

/// Where each run starts, and then where the last ends.
pub(crate) fn run_bounds(keys: &[ArrayRef], rows: usize) -> Result<Vec<u32>> {
    let keys = comparable(keys)?;
    let comparator = keys.against(&keys)?;
    let starts = (0..rows).filter(|&row| row == 0 || comparator.compare(row - 1, row).is_ne());
    Ok(starts.chain([rows]).map(|row| row as u32).collect())
}

/// Regroups sorted batches so that no run is split between two.
pub(crate) fn whole_runs(
    input: Input,
    keys: &[Expr],
    context: &Context,
) -> Result<impl Iterator<Item = Result<Runs>> + use<>> {
    let (keys, context) = (context.evaluators(keys, &input.columns)?, context.clone());
    let mut batches = input.batches.fuse();
    // The last run seen, which may go on, and the keys and length of the last batch.
    let (mut open, mut memory) = (Vec::new(), context.reserve());
    let mut previous: Option<(Comparable, usize)> = None;
    let mut next = move || -> Result<Option<Runs>> {
        loop {
            let held: usize = open.iter().map(RecordBatch::num_rows).sum();
            let mut bounds = vec![0];
            let mut rest = None;
            if let Some(batch) = batches.next().transpose()? {
                let (values, rows) = (keys.evaluate(&batch)?, batch.num_rows());
                let mut starts = run_bounds(&values, rows)?;
                starts.pop();
                let current = comparable(&values)?;
                let goes_on = match &previous {
                    Some((keys, rows)) => keys.against(&current)?.compare(rows - 1, 0).is_eq(),
                    None => true,
                };
                previous = Some((current, rows));
                memory.grow(batch_bytes(&batch))?;
                let Some(&last) = starts[usize::from(goes_on)..].last() else {
                    open.push(batch);
                    continue;
                };
                bounds.extend(starts[usize::from(goes_on)..].iter().map(|start| start + held as u32));
                open.extend((last > 0).then(|| batch.slice(0, last as usize)));
                rest = Some(batch.slice(last as usize, rows - last as usize));
            } else if held == 0 {
                return Ok(None);
            } else {
                bounds.push(held as u32);
            }
            let batch = merge(std::mem::replace(&mut open, rest.into_iter().collect()))?;
            return Ok(Some(Runs { batch, bounds, _memory: std::mem::replace(&mut memory, context.reserve()) }));
        }
    };
    Ok(std::iter::from_fn(move || next().transpose()))
}
