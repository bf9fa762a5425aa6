//! Runs one task.

use kindling_types::{Blob, Error, Result};

use crate::block::Block;
use crate::context::TaskState;
use crate::packet::{Source, Task, TaskOutput};
use crate::{Context, Host, Input, Packet, operators};

/// Runs a task from [`Command::Launch`](crate::Command::Launch). Its result goes to [`Cluster::finished`](crate::Cluster::finished).
pub fn run_task(task: &Packet, host: &Host) -> Result<Packet> {
    let (output, blobs) = execute(&task.open()?, &task.blobs, host)?;
    Packet::new(&output, blobs)
}

pub(crate) fn execute(task: &Task, blobs: &[Blob], host: &Host) -> Result<(TaskOutput, Vec<Blob>)> {
    let program = &task.program;
    host.decoded.retain(&task.live_caches);
    host.broadcasts.keep_only(program.key);
    let state = TaskState::new(host, program.stage, task.partition, program.partitions, task.attempt);
    let contexts: Vec<_> = task.parts.iter().map(|part| Context::new(&program.conf, part.partition, &state)).collect();
    let sink = Context::new(&program.conf, task.partition, &state);
    let drained = sink.timed(|| operators::sink::drain(&program.sink, connect(task, blobs, &contexts)?, &sink));
    // Taken even after an error, since observations refer back to the task's state.
    let observations = state.observations.take();
    let (block, survey) = drained?;

    let mut output = TaskOutput { segments: block.segments, survey, ..TaskOutput::default() };
    let mut blobs = vec![block.blob];
    for (id, observation) in observations {
        let block = Block::write(vec![vec![observation()?]])?;
        output.observations.push((id, block.segments));
        blobs.push(block.blob);
    }
    for (path, content) in state.files.take() {
        output.files.push(path);
        blobs.push(content);
    }
    output.accumulators = state.accumulators.take();
    output.sink_time = sink.metrics.borrow().time;
    output.metrics = contexts.iter().map(|context| context.metrics.take()).collect();
    output.rows = output.metrics.last().map_or(0, |root| root.rows);
    for metrics in &mut output.metrics {
        let start_up = metrics.python.as_ref().map_or(0.0, |python| python.start_up);
        metrics.time = (metrics.time - start_up).max(0.0);
    }
    Ok((output, blobs))
}

/// Builds each part's operator over those of its inputs.
fn connect(task: &Task, blobs: &[Blob], contexts: &[Context]) -> Result<Input> {
    let mut stack: Vec<Input> = Vec::new();
    for (part, context) in task.parts.iter().zip(contexts) {
        let step = &task.program.steps[part.step];
        let mut batches = context.timed(|| match &part.source {
            Source::Parts(counts) => {
                let mut parts = stack.split_off(stack.len() - counts.iter().sum::<usize>()).into_iter();
                let inputs = counts.iter().map(|count| chain(parts.by_ref().take(*count).collect())).collect();
                operators::build(step, inputs, context)
            }
            Source::Blocks(blocks) => Ok(operators::sources::blocks(blocks, blobs)),
            Source::Cache { cache, rows, columns } => {
                operators::sources::cached(step, *cache, *rows, columns, blobs, context)
            }
            Source::Files(splits) => operators::files::scan(step, splits, blobs, context),
        })?;
        if let Some(rows) = step.demand {
            batches = operators::limit(batches, 0, Some(rows));
        }
        stack.push(Input { columns: step.output.clone(), batches: context.clone().metered(batches) });
    }
    stack.pop().ok_or_else(|| Error::internal("a task without operators"))
}

fn chain(mut parts: Vec<Input>) -> Input {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    Input { columns: parts[0].columns.clone(), batches: Box::new(parts.into_iter().flat_map(|part| part.batches)) }
}
