//! Cuts a stage into tasks, once the stages that it needs have ended.

use std::any::Any;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use bytes::Bytes;
use kindling_formats::{FileRange, Split};
use kindling_plan::{Join, JoinKind, JoinStrategy, Operator, Side};
use kindling_types::{Blob, Error, Result, SqlConf};

use super::adaptive::Coalescing;
use super::caches::Cache;
use super::stages::{Feed, Node};
use crate::block::{Block, Segment};
use crate::operators::sources::range_rows;
use crate::packet::{Part, Source, Streams};
use crate::{limits, operators};

/// A stage that reads no more than this runs in the driver.
const TINY_BYTES: u64 = 1 << 20;

/// The same, for a stage that may pair every row with every other.
const TINY_QUADRATIC_BYTES: u64 = 16 << 10;

/// What an ended stage leaves for later ones.
pub(super) enum Product {
    Shuffle { blocks: Vec<Block>, partitions: u32 },
    Cache(Rc<Cache>),
}

/// The input of one task.
#[derive(Default)]
pub(super) struct Slice {
    pub parts: Arc<[Part]>,
    pub blobs: Vec<Blob>,
    pub shuffle_bytes: u64,
    /// The size and name of the largest cached partition that it reads.
    pub cached: Option<(u64, (u64, u32))>,
    bytes: u64,
}

pub(super) struct Slices {
    pub tasks: Vec<Slice>,
    pub tiny: bool,
    pub needs_python: bool,
    /// For each exchange whose partitions were merged, its operator id and the number left.
    pub coalesced: Vec<(u32, u32)>,
}

/// How one node's rows are spread over its partitions.
enum Layout<'a> {
    Computed(u32),
    Files(Vec<Vec<Split>>),
    Shuffle(&'a [Block], Vec<Range<u32>>),
    Held(&'a [Block]),
    Cache(&'a Cache),
}

impl Layout<'_> {
    fn partitions(&self) -> u32 {
        match self {
            Layout::Computed(count) => *count,
            Layout::Files(splits) => splits.len().max(1) as u32,
            Layout::Shuffle(_, ranges) => ranges.len() as u32,
            Layout::Held(blocks) => blocks.len() as u32,
            Layout::Cache(cache) => cache.blocks.len() as u32,
        }
    }
}

struct Slicer<'a> {
    nodes: &'a [Node],
    layouts: Vec<Layout<'a>>,
}

pub(super) fn slice<'a>(
    nodes: &'a [Node],
    product: impl Fn(usize) -> Option<&'a Product>,
    coalescing: Option<&Coalescing>,
    conf: &SqlConf,
) -> Result<Slices> {
    let layouts = nodes.iter().map(|node| source_layout(node, &product, conf)).collect::<Result<_>>()?;
    let mut slicer = Slicer { nodes, layouts };
    let root = nodes.len() - 1;
    let coalesced = coalescing.map(|coalescing| slicer.coalesce(root, coalescing)).unwrap_or_default();
    for (index, node) in nodes.iter().enumerate() {
        if let Feed::Nodes(inputs) = &node.feed
            && !inputs.is_empty()
        {
            let count = slicer.partitions_over(&node.step.op, inputs)?;
            slicer.layouts[index] = Layout::Computed(limits::check_partitions(count)?);
        }
    }
    let tasks = (0..slicer.layouts[root].partitions()).map(|partition| {
        let (mut slice, mut parts) = (Slice::default(), Vec::new());
        slicer.bind(root, partition, &mut slice, &mut parts)?;
        Ok(Slice { parts: parts.into(), ..slice })
    });
    let tasks: Vec<_> = tasks.collect::<Result<_>>()?;
    let any = |test: fn(&Operator) -> bool| nodes.iter().any(|node| test(&node.step.op));
    let quadratic = any(|op| matches!(op, Operator::Join(join) if join.keys.is_empty()));
    let bytes = tasks.iter().fold(0, |total: u64, task| total.saturating_add(task.bytes));
    let needs_python = any(operators::calls_python);
    let tiny = !needs_python && bytes <= if quadratic { TINY_QUADRATIC_BYTES } else { TINY_BYTES };
    Ok(Slices { tasks, tiny, needs_python, coalesced })
}

fn source_layout<'a>(
    node: &'a Node,
    product: &impl Fn(usize) -> Option<&'a Product>,
    conf: &SqlConf,
) -> Result<Layout<'a>> {
    let (Feed::Shuffle { stage, .. } | Feed::Broadcast(stage) | Feed::Held(stage) | Feed::Filling(stage)) = node.feed
    else {
        return Ok(match (&node.feed, &node.step.op) {
            (Feed::Cache(cache), _) => Layout::Cache(cache),
            (_, Operator::Scan(scan)) => Layout::Files(kindling_formats::splits(&scan.relation, conf)),
            (_, Operator::Range { partitions, .. }) => {
                Layout::Computed(limits::check_partitions((*partitions).max(1).into())?)
            }
            (_, Operator::Local(rows)) => {
                Layout::Computed(rows.0.num_rows().min(conf.default_parallelism as usize).max(1) as u32)
            }
            _ => Layout::Computed(1),
        });
    };
    Ok(match product(stage).ok_or_else(|| Error::internal("a stage started before its input ended"))? {
        Product::Cache(cache) => Layout::Cache(cache),
        Product::Shuffle { blocks, .. } if matches!(node.feed, Feed::Held(_)) => Layout::Held(blocks),
        Product::Shuffle { blocks, partitions } => {
            Layout::Shuffle(blocks, (0..*partitions).map(|key| key..key + 1).collect())
        }
    })
}

/// The share of `total` things that one of `count` partitions gets.
fn share(total: u64, partition: u32, count: u32) -> Range<u64> {
    let bound = |partition: u32| total * u64::from(partition) / u64::from(count);
    bound(partition)..bound(partition + 1)
}

/// The side that is streamed past a broadcast, if it must all be in one task to know which broadcast rows matched.
fn gathered_side(join: &Join) -> Option<usize> {
    let (JoinStrategy::BroadcastHash(build) | JoinStrategy::BroadcastNestedLoop(build)) = join.strategy? else {
        return None;
    };
    match (join.kind, build) {
        (JoinKind::Inner | JoinKind::Cross, _) | (JoinKind::RightOuter, Side::Left) => None,
        (_, Side::Left) => Some(1),
        (JoinKind::RightOuter | JoinKind::FullOuter, Side::Right) => Some(0),
        (_, Side::Right) => None,
    }
}

impl Slicer<'_> {
    fn inputs(&self, node: usize) -> &[usize] {
        if let Feed::Nodes(inputs) = &self.nodes[node].feed { inputs } else { &[] }
    }

    fn is_broadcast(&self, node: usize) -> bool {
        matches!(self.nodes[node].feed, Feed::Broadcast(_))
    }

    /// Merges small partitions, alike in all the shuffles that must stay aligned.
    fn coalesce(&mut self, root: usize, coalescing: &Coalescing) -> Vec<(u32, u32)> {
        let mut coalesced = Vec::new();
        let mut tops = vec![root];
        while let Some(top) = tops.pop() {
            let op = &self.nodes[top].step.op;
            let independent = match op {
                Operator::Join(join) => {
                    !matches!(join.strategy, Some(JoinStrategy::SortMerge | JoinStrategy::ShuffledHash(_)))
                }
                _ => !self.inputs(top).is_empty(),
            };
            if independent {
                tops.extend(self.inputs(top));
                continue;
            }
            let (mut leaves, mut pending) = (Vec::new(), vec![top]);
            while let Some(node) = pending.pop() {
                pending.extend(self.inputs(node));
                leaves.extend((self.inputs(node).is_empty() && !self.is_broadcast(node)).then_some(node));
            }
            let Some(sizes) = self.combined_sizes(&leaves) else { continue };
            let merged = coalescing.ranges(&sizes);
            for leaf in leaves.into_iter().filter(|_| merged.len() < sizes.len()) {
                if let Layout::Shuffle(_, ranges) = &mut self.layouts[leaf] {
                    ranges.clone_from(&merged);
                    coalesced.push((self.nodes[leaf].step.id, merged.len() as u32));
                }
            }
        }
        coalesced
    }

    /// `None` unless every leaf is a shuffle that may be merged, and all have one partition count.
    fn combined_sizes(&self, leaves: &[usize]) -> Option<Vec<u64>> {
        let mut sizes = vec![0; self.layouts[*leaves.first()?].partitions() as usize];
        for &leaf in leaves {
            match (&self.nodes[leaf].feed, &self.layouts[leaf]) {
                (Feed::Shuffle { coalescible: true, .. }, Layout::Shuffle(blocks, ranges))
                    if ranges.len() == sizes.len() =>
                {
                    for segment in blocks.iter().flat_map(|block| &block.segments) {
                        sizes[segment.key as usize] += segment.bytes();
                    }
                }
                _ => return None,
            }
        }
        Some(sizes)
    }

    fn partitions_over(&self, op: &Operator, inputs: &[usize]) -> Result<u64> {
        let spread = inputs.iter().filter(|input| !self.is_broadcast(**input));
        let counts: Vec<u64> = spread.map(|input| self.layouts[*input].partitions().into()).collect();
        match (op, counts.as_slice()) {
            (Operator::Union, _) => Ok(counts.iter().sum()),
            (Operator::Coalesce(most), [count]) => Ok(u64::from(*most).clamp(1, *count)),
            (Operator::Join(join), _) if join.strategy == Some(JoinStrategy::Cartesian) => Ok(counts.iter().product()),
            (Operator::Join(join), _) if gathered_side(join).is_some() => Ok(1),
            (_, [count, others @ ..]) if others.iter().all(|other| other == count) => Ok(*count),
            _ => Err(Error::internal(format!("the inputs of one operator have {counts:?} partitions"))),
        }
    }

    /// The partitions of each input that make up one of the node's.
    fn input_partitions(&self, node: usize, partition: u32) -> Vec<(usize, Range<u32>)> {
        let inputs = self.inputs(node);
        let count = |input: usize| self.layouts[input].partitions();
        let one = |input: usize, partition: u32| (input, partition..partition + 1);
        match &self.nodes[node].step.op {
            Operator::Union => {
                let mut rest = partition;
                let holder = inputs.iter().find(|input| {
                    let after = rest.checked_sub(count(**input));
                    rest = after.unwrap_or(rest);
                    after.is_none()
                });
                holder.map(|input| one(*input, rest)).into_iter().collect()
            }
            Operator::Coalesce(_) => {
                let range = share(count(inputs[0]).into(), partition, count(node));
                vec![(inputs[0], range.start as u32..range.end as u32)]
            }
            Operator::Join(join) if join.strategy == Some(JoinStrategy::Cartesian) => {
                vec![one(inputs[0], partition / count(inputs[1])), one(inputs[1], partition % count(inputs[1]))]
            }
            Operator::Join(join) if gathered_side(join).is_some() => {
                inputs.iter().map(|&input| (input, 0..count(input))).collect()
            }
            _ => inputs.iter().map(|&input| one(input, if self.is_broadcast(input) { 0 } else { partition })).collect(),
        }
    }

    fn bind(&self, node: usize, partition: u32, slice: &mut Slice, parts: &mut Vec<Part>) -> Result<()> {
        let source = if self.inputs(node).is_empty() {
            self.source(node, partition, slice)?
        } else {
            let mut counts = Vec::new();
            for (input, partitions) in self.input_partitions(node, partition) {
                counts.push(partitions.len());
                for partition in partitions {
                    self.bind(input, partition, slice, parts)?;
                }
            }
            Source::Parts(counts)
        };
        parts.push(Part { step: node, partition, source });
        Ok(())
    }

    #[inline(never)]
    fn source(&self, node: usize, partition: u32, slice: &mut Slice) -> Result<Source> {
        let (step, index, before) = (&self.nodes[node].step, partition as usize, slice.bytes);
        let source = match (&self.layouts[node], &step.op) {
            (Layout::Files(splits), _) => {
                let splits = splits.get(index).map_or(&[][..], Vec::as_slice);
                Source::Files(splits.iter().map(|split| slice.file(split)).collect())
            }
            (Layout::Shuffle(blocks, ranges), _) => {
                let wanted = blocks.iter().map(|block| (block, block.with_keys(ranges[index].clone())));
                let wanted = wanted.filter(|(_, segments)| !segments.is_empty());
                let streams = wanted.map(|(block, segments)| slice.streams(block, segments)).collect();
                slice.shuffle_bytes += slice.bytes - before;
                Source::Blocks(streams)
            }
            (Layout::Held(blocks), _) => Source::Blocks(vec![slice.streams(&blocks[index], &blocks[index].segments)]),
            (Layout::Cache(cache), Operator::Cached(cached)) => {
                let block = &cache.blocks[index];
                let columns = cached.columns.iter().map(|&column| column as u32);
                let columns = columns.map(|key| (key, slice.streams(block, block.with_keys(key..key + 1)))).collect();
                slice.cached = slice.cached.max(Some((slice.bytes - before, (cache.key, partition))));
                slice.bytes += cache.rows[index];
                Source::Cache { cache: cache.key, rows: cache.rows[index], columns }
            }
            (Layout::Computed(count), Operator::Local(local)) => {
                let rows = share(local.0.num_rows() as u64, partition, *count);
                let wanted = (rows.end - rows.start).min(step.demand.unwrap_or(u64::MAX));
                let batches = crate::batches::sliced(local.0.slice(rows.start as usize, wanted as usize));
                let block = Block::write(vec![batches.collect::<Result<_>>()?])?;
                Source::Blocks(vec![slice.streams(&block, &block.segments)])
            }
            (_, Operator::Range { start, end, step: stride, partitions }) => {
                let (_, rows) = range_rows(*start, *end, *stride, partition, *partitions);
                slice.bytes += rows.min(step.demand.unwrap_or(u64::MAX)).min(u32::MAX.into()) * 32;
                Source::Parts(Vec::new())
            }
            _ => Source::Parts(Vec::new()),
        };
        Ok(source)
    }
}

impl Slice {
    fn blob(&mut self, blob: &Blob) -> usize {
        if !self.blobs.last().is_some_and(|last| Arc::ptr_eq(last, blob)) {
            self.blobs.push(blob.clone());
        }
        self.blobs.len() - 1
    }

    fn streams(&mut self, block: &Block, segments: &[Segment]) -> Streams {
        self.bytes += segments.iter().map(Segment::bytes).sum::<u64>();
        let (mut blob, mut start) = (block.blob.clone(), 0);
        // Bytes in the driver's own memory are copied to an executor, so it is given only what it reads.
        if let Some(bytes) = (block.blob.as_ref() as &dyn Any).downcast_ref::<Bytes>()
            && let (Some(first), Some(last)) = (segments.first(), segments.last())
        {
            start = first.range.start;
            blob = Arc::new(bytes.slice(start as usize..last.range.end as usize));
        }
        let ranges = segments.iter().map(|segment| segment.range.start - start..segment.range.end - start).collect();
        Streams { blob: self.blob(&blob), ranges }
    }

    fn file(&mut self, split: &Split) -> (FileRange, usize) {
        // A file's bytes cost more than a block's: they must be parsed or decompressed.
        self.bytes += 8 * split.range.length;
        (split.range.clone(), self.blob(&split.content))
    }
}
