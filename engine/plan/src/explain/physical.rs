//! How physical operators are written.

use itertools::Itertools;
use kindling_functions::{Attribute, Expr};
use kindling_types::DataType;
use rustc_hash::{FxHashMap, FxHashSet};

use super::label::{Label, Lists};
use super::logical::{self, eval_type};
use super::outline::{Line, Shown};
use crate::{
    AggregateMode, ExchangeOrigin, Join, JoinKind, JoinStrategy, LimitScope, Operator, Partitioning, Plan, Scan,
};

/// The nodes that Spark has one operator for: an aggregate with its projection, and all steps of a top-k or a tail.
pub(super) fn parts(node: &Plan) -> Vec<&Plan> {
    let chain = std::iter::successors(Some(node), |node| node.inputs.first()).take(4).collect_vec();
    let ops = chain.iter().map(|node| &node.op).collect_vec();
    let projected = usize::from(matches!(node.op, Operator::Project(_)));
    let count = match &ops[projected..] {
        [Operator::TopK { .. }, Operator::Exchange { .. }, Operator::TopK { scope: LimitScope::Local, .. }, ..] => {
            projected + 3
        }
        [Operator::TopK { .. } | Operator::Aggregate { .. }, ..] => projected + 1,
        [Operator::Tail(_), Operator::Exchange { .. }, Operator::Tail(_), ..] if projected == 0 => 3,
        _ => 1,
    };
    chain[..count].to_vec()
}

/// The part that names the operator.
fn main<'a>(parts: &[&'a Plan]) -> &'a Plan {
    parts.iter().find(|part| !matches!(part.op, Operator::Project(_))).unwrap_or(&parts[0])
}

pub(super) fn is_pipelined(parts: &[&Plan]) -> bool {
    let node = main(parts);
    match &node.op {
        Operator::Range { .. } | Operator::OneRow | Operator::Project(_) | Operator::Filter(_) => true,
        Operator::Expand(_) | Operator::Sort { .. } | Operator::Sample { .. } => true,
        Operator::Aggregate { .. } | Operator::Generate { .. } => {
            !node.op.expressions().into_iter().any(|expr| eval_type(expr).is_some())
        }
        Operator::Limit { scope, .. } => *scope != LimitScope::Collect,
        Operator::Join(join) => join.strategy != Some(JoinStrategy::Cartesian),
        Operator::Cached(cached) => cached.level.is_none(),
        Operator::Union => node.inputs.iter().all(|input| is_pipelined(&self::parts(input))),
        _ => false,
    }
}

/// Whether each input is a pipeline of its own.
pub(super) fn ends_pipelines(node: &Plan) -> bool {
    match &node.op {
        Operator::Join(join) => matches!(join.strategy, Some(JoinStrategy::SortMerge | JoinStrategy::ShuffledHash(_))),
        op => matches!(op, Operator::Cached(_)),
    }
}

/// Whether Spark would plan adaptively for this operator, even where its input needs no shuffle.
pub(super) fn needs_partitioning(line: &Line) -> bool {
    let name = line.label.name.as_str();
    ["Aggregate", "Window", "Join", "FlatMap", "GlobalLimit"].iter().any(|kind| name.contains(kind))
}

pub(super) fn pruned_columns(node: &Plan) -> Vec<String> {
    let Operator::Scan(scan) = &node.op else { return vec![] };
    let read: FxHashSet<_> = node.output.iter().map(|column| &column.name).collect();
    scan.relation
        .data_columns
        .iter()
        .filter(|field| !read.contains(&field.name))
        .map(|field| field.name.to_string())
        .collect()
}

/// `id` tells exchanges apart.
pub(super) fn label(shown: &Shown, id: usize, lists: Lists) -> Label {
    let parts = &shown.parts;
    let (top, node) = (parts[0], main(parts));
    let columns = |label: Label, name, columns: &[Attribute]| label.list(name, columns.len(), lists.of_items(columns));
    let with_inputs = |label: Label| {
        let names: &[_] = if node.inputs.len() == 2 && !matches!(node.op, Operator::Union) {
            &["Left output", "Right output"]
        } else {
            &["Input"]
        };
        let label = if node.inputs.is_empty() { columns(label, "Output", &node.output) } else { label };
        let inputs = node.inputs.iter().zip(names).filter(|_| !matches!(node.op, Operator::Union));
        inputs.fold(label, |label, (input, name)| columns(label, name, &input.output))
    };
    let usual = |name: &str, arguments: &str| match arguments {
        "" => with_inputs(Label::new(name, "")),
        _ => with_inputs(Label::new(name, arguments)).detail("Arguments", arguments),
    };
    let output = || lists.of_items(&top.output);
    let logical = || logical::label(parts, lists);
    match &node.op {
        Operator::Range { start, end, step, partitions } => {
            let label = Label::new("Range", format_args!("({start}, {end}, step={step}, splits={partitions})"));
            with_inputs(label).detail("Arguments", logical().line)
        }
        Operator::Local(_) => usual("LocalTableScan", logical().summary()),
        Operator::OneRow => Label { line: "Scan OneRowRelation[]".into(), ..usual("Scan OneRowRelation", "") },
        Operator::Scan(scan) => file_scan(node, scan, lists),
        Operator::Cached(cached) if cached.level.is_some() => usual("InMemoryTableScan", &output()),
        Operator::Cached(_) => {
            Label { line: format!("Scan ExistingRDD{}", output().replace(", ", ",")), ..usual("Scan ExistingRDD", "") }
        }
        Operator::Project(exprs) => {
            with_inputs(logical().list("Output", exprs.len(), lists.aliased(exprs, &node.output)))
        }
        Operator::Filter(condition) => with_inputs(logical()).detail("Condition", condition),
        Operator::Aggregate { aggregates, .. } if aggregates.iter().any(|call| eval_type(call).is_some()) => {
            let keys = &node.output[..node.output.len() - aggregates.len()];
            let eval_type = aggregates.iter().find_map(eval_type).unwrap_or_default();
            let arguments = [
                lists.of_items(keys),
                lists.of_items(aggregates),
                logical::results(parts, lists),
                eval_type.to_string(),
            ];
            usual("ArrowAggregatePython", &arguments.iter().filter(|list| *list != "[]").join(", "))
        }
        Operator::Aggregate { keys, aggregates, mode } => {
            let prefix = |call: &Expr| match mode {
                AggregateMode::PartialMerge if !call.is_distinct() => "merge_",
                AggregateMode::Partial | AggregateMode::PartialMerge => "partial_",
                AggregateMode::Complete | AggregateMode::Final => "",
            };
            let functions = format!("[{}]", lists.join(aggregates.iter(), |call| format!("{}{call}", prefix(call))));
            let (key_list, states) = (lists.aliased(keys, &node.output), &node.output[keys.len()..]);
            let results =
                if let Operator::Project(exprs) = &top.op { lists.aliased(exprs, &top.output) } else { output() };
            let label = Label {
                line: format!("HashAggregate(keys={key_list}, functions={functions})"),
                ..Label::new("HashAggregate", "")
            };
            let label =
                with_inputs(label).list("Keys", keys.len(), key_list).list("Functions", aggregates.len(), functions);
            columns(label, "Aggregate Attributes", states).list("Results", top.output.len(), results)
        }
        Operator::Window(exprs) => match exprs.first().and_then(|window| eval_type(window.args.first()?)) {
            Some(eval_type) => usual("ArrowWindowPython", &format!("{}, {}", logical().summary(), eval_type + 1)),
            None => usual("Window", logical().summary()),
        },
        Operator::Generate { generator, outer } => {
            let [passed, own] = logical::generated(node, lists);
            let passed = if passed == "[]" { String::new() } else { passed + ", " };
            match eval_type(generator) {
                Some(300) => usual("BatchEvalPythonUDTF", &format!("{generator}, {passed}{own}")),
                Some(eval_type) => usual("ArrowEvalPythonUDTF", &format!("{generator}, {passed}{own}, {eval_type}")),
                None => usual("Generate", &format!("{generator}, {passed}{outer}, {own}")),
            }
        }
        Operator::Sort { .. } => usual("Sort", &format!("{}, 0", logical().summary())),
        Operator::Limit { offset, fetch, scope } => {
            let limit = fetch.map_or("-1".into(), |fetch| fetch.saturating_add(*offset).to_string());
            match scope {
                LimitScope::Local => usual("LocalLimit", &limit),
                LimitScope::Global => usual("GlobalLimit", &format!("{limit}, {offset}")),
                LimitScope::Collect if *offset == 0 => usual("CollectLimit", &limit),
                LimitScope::Collect => usual("CollectLimit", &format!("{limit}, {offset}")),
            }
        }
        Operator::TopK { keys, offset, fetch, .. } => {
            let (limit, keys) = (fetch.saturating_add(*offset), lists.of_items(keys));
            let offset = if *offset == 0 { String::new() } else { format!("offset={offset}, ") };
            let line = format!(
                "TakeOrderedAndProject(limit={limit}, {offset}orderBy={}, output={})",
                keys.replace(", ", ","),
                output().replace(", ", ",")
            );
            let results =
                if let Operator::Project(exprs) = &top.op { lists.aliased(exprs, &top.output) } else { output() };
            Label { line, ..usual("TakeOrderedAndProject", &format!("{limit}, {keys}, {results}")) }
        }
        Operator::Tail(count) => usual("CollectTail", &count.to_string()),
        Operator::Union => usual("Union", ""),
        Operator::Join(join) => self::join(node, join, lists),
        Operator::Exchange { partitioning, origin } => {
            usual("Exchange", &format!("{}, [plan_id={id}]", exchange(partitioning, *origin, lists)))
        }
        Operator::Broadcast => {
            let mode = shown.reader.and_then(|join| hashed_broadcast(join, node));
            usual(
                "BroadcastExchange",
                &format!("{}, [plan_id={id}]", mode.as_deref().unwrap_or("IdentityBroadcastMode")),
            )
        }
        Operator::Coalesce(count) => usual("Coalesce", &count.to_string()),
        Operator::Write(_) => usual("Execute InsertIntoHadoopFsRelationCommand", logical().summary()),
        _ => {
            let same = logical();
            usual(&same.name, same.summary())
        }
    }
}

/// How a hash join's broadcast input is written: by the keys that it is looked up with.
fn hashed_broadcast(join: &Plan, broadcast: &Plan) -> Option<String> {
    let Operator::Join(join) = &join.op else { return None };
    let Some(JoinStrategy::BroadcastHash(side)) = join.strategy else { return None };
    let inputs: FxHashMap<_, _> =
        broadcast.output.iter().enumerate().map(|(at, column)| (column.id, (at, column))).collect();
    let keys = join.keys.iter().map(|key| {
        let key = [&key.left, &key.right][side as usize];
        key.columns().filter_map(|id| inputs.get(&id)).fold(key.to_string(), |text, (at, column)| {
            text.replace(&column.to_string(), &format!("input[{at}, {}, {}]", column.data_type, column.nullable))
        })
    });
    Some(format!("HashedRelationBroadcastMode(List({}),{})", keys.format(", "), join.kind == JoinKind::NullAwareAnti))
}

fn join(node: &Plan, join: &Join, lists: Lists) -> Label {
    let kind = logical::join_kind(node, join.kind);
    let side = |pick: fn(&crate::JoinKey) -> &Expr| lists.of_items(&join.keys.iter().map(pick).collect_vec());
    let (left, right) = (side(|key| &key.left), side(|key| &key.right));
    let condition = join.condition.as_ref().map(Expr::to_string);
    let rest = condition.as_ref().map(|condition| format!(", {condition}")).unwrap_or_default();
    let (name, arguments, build) = match join.strategy.unwrap_or(JoinStrategy::Cartesian) {
        JoinStrategy::BroadcastHash(side) => {
            let null_aware = join.kind == JoinKind::NullAwareAnti;
            (
                "BroadcastHashJoin",
                format!("{left}, {right}, {kind}, Build{side:?}{rest}, {null_aware}, false"),
                Some(side),
            )
        }
        JoinStrategy::ShuffledHash(side) => {
            ("ShuffledHashJoin", format!("{left}, {right}, {kind}, Build{side:?}{rest}"), Some(side))
        }
        JoinStrategy::SortMerge => ("SortMergeJoin", format!("{left}, {right}, {kind}{rest}"), None),
        JoinStrategy::BroadcastNestedLoop(side) => {
            ("BroadcastNestedLoopJoin", format!("Build{side:?}, {kind}{rest}"), Some(side))
        }
        JoinStrategy::Cartesian => ("CartesianProduct", condition.clone().unwrap_or_default(), None),
    };
    let variant = format!(" {kind}{}", build.map(|side| format!(" Build{side:?}")).unwrap_or_default());
    let mut label = Label { variant, ..Label::new(name, arguments) };
    if !join.keys.is_empty() {
        label = label.list("Left keys", join.keys.len(), left).list("Right keys", join.keys.len(), right);
    }
    label.detail("Join type", kind).detail("Join condition", condition.as_deref().unwrap_or("None"))
}

fn exchange(partitioning: &Partitioning, origin: ExchangeOrigin, lists: Lists) -> String {
    let origin = match (origin, partitioning) {
        (ExchangeOrigin::EnsureRequirements, _) => "ENSURE_REQUIREMENTS",
        (ExchangeOrigin::RepartitionByColumn, _) => "REPARTITION_BY_COL",
        (ExchangeOrigin::RepartitionByNumber, _) => "REPARTITION_BY_NUM",
        (ExchangeOrigin::Rebalance, Partitioning::Hash(..)) => "REBALANCE_PARTITIONS_BY_COL",
        (ExchangeOrigin::Rebalance, _) => "REBALANCE_PARTITIONS_BY_NONE",
    };
    match partitioning {
        Partitioning::Single | Partitioning::RoundRobin(1) => format!("SinglePartition, {origin}"),
        Partitioning::RoundRobin(count) => format!("RoundRobinPartitioning({count}), {origin}"),
        Partitioning::Hash(keys, count) => {
            format!("hashpartitioning({}, {count}), {origin}", lists.join(keys.iter(), Expr::to_string))
        }
        Partitioning::Range(keys, count) => {
            format!("rangepartitioning({}, {count}), {origin}", lists.join(keys.iter(), ToString::to_string))
        }
        Partitioning::Direct(id, count) => {
            format!("shufflepartitionidpassthrough(direct_shuffle_partition_id({id}), {count}), {origin}")
        }
    }
}

fn file_scan(node: &Plan, scan: &Scan, lists: Lists) -> Label {
    let relation = &scan.relation;
    let name = format!("Scan {} {}", relation.format.name(), scan.table.as_deref().unwrap_or_default());
    let is_data = |column: &&Attribute| {
        &*column.name != "_metadata" && !relation.partition_columns.iter().any(|field| field.name == column.name)
    };
    let read = DataType::structure(node.output.iter().filter(is_data).map(Attribute::to_field));
    let paths =
        relation.paths.iter().map(|path| if path.starts_with('/') { format!("file:{path}") } else { path.clone() });
    let paths = format!("[{}]", paths.format(", "));
    let batched = relation.format == kindling_formats::Format::Parquet;
    let bracketed = |filters: &[Expr]| format!("[{}]", filters.iter().format(", "));
    let (partition_filters, pushed) =
        (bracketed(&scan.partition_filters), format!("[{}]", scan.pushed_filters().iter().format(", ")));
    let entries = [
        ("Batched", batched.to_string()),
        ("DataFilters", bracketed(&scan.data_filters)),
        ("Format", relation.format.to_string()),
        ("Location", format!("InMemoryFileIndex({} paths){paths}", relation.paths.len())),
        ("PartitionFilters", partition_filters.clone()),
        ("PushedFilters", pushed.clone()),
        ("ReadSchema", read.to_string()),
    ];
    let entries = entries.iter().map(|(key, value)| format!("{key}: {}", lists.abbreviate(value))).join(", ");
    let output = lists.of_items(&node.output);
    let line = format!("File{name}{} {entries}", output.replace(", ", ","));
    let mut label = Label { line, ..Label::new(name, "") }
        .list("Output", node.output.len(), output)
        .detail("Batched", batched)
        .detail("Location", format_args!("InMemoryFileIndex {paths}"));
    for (name, filters) in [("PartitionFilters", partition_filters), ("PushedFilters", pushed)] {
        if filters != "[]" {
            label = label.detail(name, filters);
        }
    }
    label.detail("ReadSchema", read)
}
