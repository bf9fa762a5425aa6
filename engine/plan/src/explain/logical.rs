//! How logical operators are written. Physical ones borrow the wording where Spark's is the same.

use itertools::Itertools;
use kindling_functions::{Expr, Op, PythonFunction};

use super::label::{Label, Lists, aliased};
use crate::physical::window_keys;
use crate::scalar::{definitions, ids, substitute};
use crate::size::Size;
use crate::{Cached, ExchangeOrigin, Join, JoinHint, JoinKind, LimitScope, Operator, Partitioning, Plan};

/// Spark's aggregate computes its results itself, where ours has a projection above.
pub(super) fn parts(node: &Plan) -> Vec<&Plan> {
    match (&node.op, node.inputs.first()) {
        (Operator::Project(_), Some(input)) if matches!(input.op, Operator::Aggregate { .. }) => vec![node, input],
        _ => vec![node],
    }
}

pub(super) fn label(parts: &[&Plan], lists: Lists) -> Label {
    let node = parts[parts.len() - 1];
    let output = || lists.of_items(&node.output);
    let appended = |count: usize| &node.output[node.output.len() - count..];
    match &node.op {
        Operator::Range { start, end, step, partitions } => {
            Label::new("Range", format_args!("({start}, {end}, step={step}, splits=Some({partitions}))"))
        }
        Operator::Local(rows) => Label::new(
            "LocalRelation",
            format_args!("{}{}", if rows.0.num_rows() == 0 { "<empty>, " } else { "" }, output()),
        ),
        Operator::OneRow => Label::new("OneRowRelation", ""),
        Operator::Scan(scan) => {
            let (table, format) = (scan.table.as_deref().unwrap_or_default(), scan.relation.format.name());
            Label::new("Relation", format_args!("{table}{} {format}", output().replace(", ", ",")))
        }
        Operator::Cached(cached) => match &cached.level {
            Some(level) => Label::new("InMemoryRelation", format_args!("{}, {level}", output())),
            None => Label::new("LogicalRDD", format_args!("{}, false", output())),
        },
        Operator::Project(_) if node.output.is_empty() => Label::new("Project", ""),
        Operator::Project(exprs) => Label::new("Project", lists.aliased(exprs, &node.output)),
        Operator::Filter(condition) => Label::new("Filter", condition),
        Operator::Aggregate { keys, .. } => {
            let keys = if keys.is_empty() { String::new() } else { lists.of_items(keys) + ", " };
            Label::new("Aggregate", keys + &results(parts, lists))
        }
        Operator::Window(exprs) => {
            let (partition, order) = exprs.first().map(window_keys).unwrap_or_default();
            let arguments =
                [lists.aliased(exprs, appended(exprs.len())), lists.of_items(&partition), lists.of_items(&order)];
            Label::new("Window", arguments.iter().filter(|list| *list != "[]").format(", "))
        }
        Operator::Generate { generator, outer } => {
            Label::new("Generate", format_args!("{generator}, {outer}, {}", generated(node, lists)[1]))
        }
        Operator::Expand(rows) => {
            Label::new("Expand", format_args!("[{}], {}", lists.join(rows.iter(), |row| lists.of_items(row)), output()))
        }
        Operator::Sort { keys, global } => Label::new("Sort", format_args!("{}, {global}", lists.of_items(keys))),
        Operator::Limit { offset, fetch: None, .. } => Label::new("Offset", offset),
        Operator::Limit { offset, fetch: Some(fetch), scope } => {
            let name = if *scope == LimitScope::Local { "LocalLimit" } else { "GlobalLimit" };
            Label::new(
                name,
                if *offset == 0 { fetch.to_string() } else { format!("{}, {offset}", fetch.saturating_add(*offset)) },
            )
        }
        Operator::Tail(count) => Label::new("Tail", count),
        Operator::Sample { lower, upper, with_replacement, seed } => {
            Label::new("Sample", format_args!("{lower:?}, {upper:?}, {with_replacement}, {seed}"))
        }
        Operator::Union => Label::new("Union", "false, false"),
        Operator::Join(join) => Label::new("Join", join_arguments(node, join)),
        Operator::LateralJoin(join) => Label::new("LateralJoin", join_arguments(node, join)),
        Operator::Exchange { partitioning, origin } => repartition(partitioning, *origin, lists),
        Operator::Coalesce(count) => Label::new("Repartition", format_args!("{count}, false")),
        Operator::Observe { name, aggregates, .. } => Label::new(
            "CollectMetrics",
            format_args!("{name}, [{}]", lists.join(aggregates.iter(), |(column, expr)| aliased(expr, column))),
        ),
        Operator::EvalPython(calls) => {
            let arguments = format!("{}, {}", lists.of_items(calls), lists.of_items(appended(calls.len())));
            match calls.first().and_then(eval_type) {
                Some(100) | None => Label::new("BatchEvalPython", arguments),
                Some(eval_type) => Label::new("ArrowEvalPython", format_args!("{arguments}, {eval_type}")),
            }
        }
        Operator::MapPython(function) => {
            let input = lists.join(node.inputs[0].output.iter(), ToString::to_string);
            Label::new(
                format!("MapIn{}", library(function)),
                format_args!("{}({input}), {}, false", function.name, output()),
            )
        }
        Operator::GroupedPython { function, sides } => {
            let name = format!("FlatMap{}GroupsIn{}", if sides.len() == 2 { "Co" } else { "" }, library(function));
            let keys = sides.iter().map(|side| lists.of_items(&side.keys)).join(", ");
            let values =
                lists.join(sides.iter().flat_map(|side| &side.values).collect_vec().into_iter(), ToString::to_string);
            Label::new(name, format_args!("{keys}, {}({values}), {}", function.name, output()))
        }
        Operator::Write(write) => {
            let partitions = write.partition_columns.iter().map(|at| &node.inputs[0].output[*at]).collect_vec();
            Label::new(
                "InsertIntoHadoopFsRelationCommand",
                format_args!("file:{}, {}, {}", write.path, lists.of_items(&partitions), write.format),
            )
        }
        Operator::Alias(name) => Label::new("SubqueryAlias", name),
        Operator::Hint(hint) => Label::new("ResolvedHint", hint_text(*hint)),
        Operator::TopK { fetch, .. } => Label::new("TakeOrderedAndProject", fetch),
        Operator::Broadcast => Label::new("BroadcastExchange", ""),
    }
}

/// What an aggregate, and any projection shown with it, outputs.
pub(super) fn results(parts: &[&Plan], lists: Lists) -> String {
    let (top, aggregate) = (parts[0], parts[parts.len() - 1]);
    let computed = aggregate.op.expressions().into_iter().cloned().collect_vec();
    let Operator::Project(exprs) = &top.op else { return lists.aliased(&computed, &top.output) };
    let definitions = definitions(&aggregate.output, &computed);
    let write = |(expr, column): (&Expr, _)| aliased(&substitute(expr.clone(), &definitions), column);
    format!("[{}]", lists.join(exprs.iter().zip(top.output.iter()), write))
}

/// The input columns that a generator passes on, and its own.
pub(super) fn generated(node: &Plan, lists: Lists) -> [String; 2] {
    let input = ids(&node.inputs[0].output);
    let (passed, own): (Vec<_>, Vec<_>) = node.output.iter().partition(|column| input.contains(&column.id));
    [lists.of_items(&passed), lists.of_items(&own)]
}

pub(super) fn cached_relation(cached: &Cached, lists: Lists) -> Option<Label> {
    let (source, level) = (cached.source.as_ref()?, cached.level.as_ref()?);
    Some(Label::new("InMemoryRelation", format_args!("{}, {level}", lists.of_items(&source.output))))
}

pub(super) fn eval_type(call: &Expr) -> Option<i32> {
    if let Op::Python(function) = &call.op { Some(function.eval_type) } else { None }
}

fn library(function: &PythonFunction) -> &'static str {
    if matches!(function.eval_type, 207 | 209 | 210 | 215) { "Arrow" } else { "Pandas" }
}

pub(super) fn join_kind(node: &Plan, kind: JoinKind) -> String {
    match (kind, node.output.last()) {
        (JoinKind::Existence, Some(mark)) => format!("ExistenceJoin({mark})"),
        (JoinKind::NullAwareAnti, _) => "LeftAnti".into(),
        _ => format!("{kind:?}"),
    }
}

fn join_arguments(node: &Plan, join: &Join) -> String {
    let condition = join.condition.iter().map(Expr::to_string);
    let hints = ["left", "right"]
        .into_iter()
        .zip(join.hints)
        .filter_map(|(side, hint)| Some(format!("{side}Hint={}", hint_text(hint?))));
    [join_kind(node, join.kind)].into_iter().chain(condition).chain(hints).join(", ")
}

fn hint_text(hint: JoinHint) -> &'static str {
    match hint {
        JoinHint::Broadcast => "(strategy=broadcast)",
        JoinHint::Merge => "(strategy=merge)",
        JoinHint::ShuffleHash => "(strategy=shuffle_hash)",
        JoinHint::ShuffleReplicateNl => "(strategy=shuffle_replicate_nl)",
    }
}

fn repartition(partitioning: &Partitioning, origin: ExchangeOrigin, lists: Lists) -> Label {
    let keys = match partitioning {
        Partitioning::Hash(keys, _) => Some(lists.of_items(keys)),
        Partitioning::Range(keys, _) => Some(lists.of_items(keys)),
        Partitioning::Direct(id, _) => Some(format!("[direct_shuffle_partition_id({id})]")),
        Partitioning::Single | Partitioning::RoundRobin(_) => None,
    };
    match (origin, keys) {
        (ExchangeOrigin::Rebalance, keys) => Label::new("RebalancePartitions", keys.unwrap_or_default()),
        (_, None) => Label::new("Repartition", format_args!("{}, true", partitioning.count())),
        (ExchangeOrigin::RepartitionByNumber, Some(keys)) => {
            Label::new("RepartitionByExpression", format_args!("{keys}, {}", partitioning.count()))
        }
        (_, Some(keys)) => Label::new("RepartitionByExpression", keys),
    }
}

pub(super) fn statistics(size: &Size) -> String {
    let units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"]
        .into_iter()
        .zip(std::iter::successors(Some(1.0), |scale| Some(scale * 1024.0)));
    let (unit, scale) =
        units.take_while(|(unit, scale)| *unit == "B" || size.bytes >= 2.0 * scale).last().unwrap_or(("B", 1.0));
    let bytes = if size.bytes / scale < 2048.0 {
        format!("{:.1} {unit}", size.bytes / scale)
    } else {
        format!("{} B", scientific(size.bytes))
    };
    let rows = size
        .rows
        .map(|rows| format!(", rowCount={}", if rows < 1000 { rows.to_string() } else { scientific(rows as f64) }));
    format!(", Statistics(sizeInBytes={bytes}{})", rows.unwrap_or_default())
}

fn scientific(number: f64) -> String {
    format!("{number:.2e}").replace('e', "E+")
}
