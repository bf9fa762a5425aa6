//! Cuts a physical plan into stages.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use kindling_functions::SortKey;
use kindling_plan::{Cached, ExchangeOrigin, LimitScope, Operator, Partitioning, Plan};
use kindling_types::{Error, Result, SqlConf};

use super::caches::{Cache, Caches};
use crate::packet::unique_key;
use crate::{Step, limits};

/// Operators that run together, with no exchange between them.
pub(super) struct Stage {
    /// Inputs before the operator that reads them.
    pub nodes: Vec<Node>,
    pub goal: Goal,
    /// The operator whose output it produces.
    pub root: u32,
}

pub(super) struct Node {
    pub step: Step,
    pub feed: Feed,
}

/// Where a node's rows come from.
pub(super) enum Feed {
    /// Earlier nodes of the stage; none for a source.
    Nodes(Vec<usize>),
    Shuffle {
        stage: usize,
        coalescible: bool,
    },
    Broadcast(usize),
    /// Each block of a sampling stage, as one partition.
    Held(usize),
    Cache(Rc<Cache>),
    /// The cache that this stage fills.
    Filling(usize),
}

pub(super) enum Goal {
    /// The job's rows, of which only the first may be wanted.
    Result {
        offset: u64,
        fetch: Option<u64>,
    },
    Shuffle(Partitioning),
    Sample(Vec<SortKey>, u32),
    /// `for_sort` if nothing but a sort reads the ranges.
    Route {
        keys: Vec<SortKey>,
        partitions: u32,
        for_sort: bool,
    },
    /// `id` is `None` if it was uncached meanwhile.
    Cache {
        id: Option<u64>,
        key: u64,
        checkpoint: bool,
    },
}

impl Goal {
    pub fn partitions(&self) -> u32 {
        match self {
            Goal::Shuffle(partitioning) => partitioning.count(),
            Goal::Route { partitions, .. } => *partitions,
            _ => 1,
        }
    }
}

impl Stage {
    /// The stages that must end before this one starts.
    pub fn needs(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().filter_map(|node| match node.feed {
            Feed::Shuffle { stage, .. } | Feed::Broadcast(stage) | Feed::Held(stage) | Feed::Filling(stage) => {
                Some(stage)
            }
            Feed::Nodes(_) | Feed::Cache(_) => None,
        })
    }
}

/// Each stage comes after those that it needs, so the last gives the result.
pub(super) fn cut(plan: &Plan, caches: &Caches, conf: &SqlConf) -> Result<Vec<Stage>> {
    let ids = kindling_plan::operator_ids(plan, conf);
    let mut cutter = Cutter {
        stages: Vec::new(),
        ids,
        seen: HashSet::new(),
        caches,
        filling: HashMap::new(),
        shuffles: HashMap::new(),
    };
    let goal = match plan.op {
        Operator::Limit { offset, fetch, scope: LimitScope::Collect } => Goal::Result { offset, fetch },
        _ => Goal::Result { offset: 0, fetch: None },
    };
    cutter.stage(plan, goal, 0)?;
    Ok(cutter.stages)
}

struct Cutter<'a> {
    stages: Vec<Stage>,
    /// By `Plan::address`.
    ids: HashMap<usize, u32>,
    seen: HashSet<u32>,
    caches: &'a Caches,
    filling: HashMap<u64, usize>,
    /// The stage of each exchange and broadcast, by its fingerprint.
    shuffles: HashMap<u64, usize>,
}

impl Cutter<'_> {
    fn id(&self, plan: &Plan) -> u32 {
        self.ids.get(&plan.address()).copied().unwrap_or(u32::MAX)
    }

    fn stage(&mut self, plan: &Plan, goal: Goal, root: u32) -> Result<usize> {
        let mut nodes = Vec::new();
        self.node(plan, None, &mut nodes)?;
        self.stages.push(Stage { nodes, goal, root });
        Ok(self.stages.len() - 1)
    }

    fn node(&mut self, plan: &Plan, demand: Option<u64>, nodes: &mut Vec<Node>) -> Result<usize> {
        let id = self.id(plan);
        let topmost = self.seen.insert(id);
        let feed = match &plan.op {
            Operator::Exchange { partitioning, origin } => self.exchange(plan, id, partitioning, *origin)?,
            Operator::Broadcast => Feed::Broadcast(self.shuffle(plan, Partitioning::Single, id)?),
            Operator::Cached(cached) => self.cached(cached)?,
            op => {
                let demand = input_demand(op, demand);
                let mut inputs = Vec::with_capacity(plan.inputs.len());
                for input in &plan.inputs {
                    inputs.push(self.node(input, demand, nodes)?);
                }
                if let ([index], [input]) = (inputs.as_slice(), plan.inputs.as_slice()) {
                    nodes[*index].step.unread = unread_columns(op, input);
                }
                Feed::Nodes(inputs)
            }
        };
        nodes.push(Node {
            step: Step { id, topmost, op: plan.op.clone(), output: plan.output.clone(), demand, unread: Vec::new() },
            feed,
        });
        Ok(nodes.len() - 1)
    }

    fn exchange(&mut self, plan: &Plan, id: u32, partitioning: &Partitioning, origin: ExchangeOrigin) -> Result<Feed> {
        limits::check_partitions(partitioning.count().into())?;
        let stage = match partitioning {
            Partitioning::Range(keys, partitions) if *partitions > 1 => {
                let held = self.stage(&plan.inputs[0], Goal::Sample(keys.clone(), *partitions), id)?;
                let for_sort = origin == ExchangeOrigin::EnsureRequirements;
                let goal = Goal::Route { keys: keys.clone(), partitions: *partitions, for_sort };
                let step = Step {
                    id,
                    topmost: false,
                    op: plan.op.clone(),
                    output: plan.output.clone(),
                    demand: None,
                    unread: Vec::new(),
                };
                let nodes = vec![Node { step, feed: Feed::Held(held) }];
                self.stages.push(Stage { nodes, goal, root: id });
                self.stages.len() - 1
            }
            Partitioning::Range(..) => self.shuffle(plan, Partitioning::Single, id)?,
            _ => self.shuffle(plan, partitioning.clone(), id)?,
        };
        Ok(Feed::Shuffle { stage, coalescible: origin != ExchangeOrigin::RepartitionByNumber })
    }

    /// Equal exchanges share one stage, like Spark's `ReusedExchange`.
    fn shuffle(&mut self, exchange: &Plan, partitioning: Partitioning, id: u32) -> Result<usize> {
        if let Some(stage) = self.shuffles.get(&exchange.fingerprint()).filter(|_| exchange.is_repeatable()) {
            return Ok(*stage);
        }
        let stage = self.stage(&exchange.inputs[0], Goal::Shuffle(partitioning), id)?;
        self.shuffles.insert(exchange.fingerprint(), stage);
        Ok(stage)
    }

    fn cached(&mut self, cached: &Cached) -> Result<Feed> {
        let known = self.caches.get(cached.id).cloned().map(Feed::Cache);
        if let Some(feed) = known.or_else(|| self.filling.get(&cached.id).copied().map(Feed::Filling)) {
            return Ok(feed);
        }
        let source = cached.source.as_ref().ok_or_else(|| Error::internal("a cache with neither rows nor a plan"))?;
        let goal = Goal::Cache { id: Some(cached.id), key: unique_key(), checkpoint: cached.level.is_none() };
        let stage = self.stage(source, goal, self.id(source))?;
        self.filling.insert(cached.id, stage);
        Ok(Feed::Filling(stage))
    }
}

fn unread_columns(reader: &Operator, input: &Plan) -> Vec<bool> {
    let reads_by_name = matches!(reader, Operator::Project(_) | Operator::Expand(_));
    if !reads_by_name || !matches!(input.op, Operator::Filter(_) | Operator::Join(_)) {
        return Vec::new();
    }
    let read: HashSet<_> = reader.expressions().into_iter().flat_map(|expr| expr.columns()).collect();
    input.output.iter().map(|column| !read.contains(&column.id)).collect()
}

/// Spark computes rows one at a time, so those past a limit raise no errors and cost nothing.
fn input_demand(op: &Operator, demand: Option<u64>) -> Option<u64> {
    match op {
        Operator::Limit { offset, fetch, .. } => {
            fetch.iter().chain(&demand).min().map(|rows| rows.saturating_add(*offset))
        }
        Operator::Project(_) | Operator::Union | Operator::Coalesce(_) => demand,
        _ => None,
    }
}
