//! Plans that are the same apart from their column ids: making them, and recognising them.

use std::collections::HashMap;
use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use arrow::array::ArrayData;
use kindling_functions::{Attribute, ColumnId, Expr, Op};

use crate::expressions::edit;
use crate::walk::walk;
use crate::{Operator, Partitioning, Plan};

impl Plan {
    /// A copy with a fresh id for every column that is defined inside. References to outer columns stay.
    pub fn renumbered(&self) -> Plan {
        let mut fresh: HashMap<ColumnId, ColumnId> = HashMap::new();
        self.fold(|node, inputs| {
            let passed = node.defining_expressions();
            let output: Vec<_> = (node.output.iter().enumerate())
                .map(|(position, column)| {
                    let passes = passed.get(position).is_some_and(|expr| expr.as_column() == Some(column.id));
                    let id = match passes {
                        true => *fresh.get(&column.id).unwrap_or(&column.id),
                        false => *fresh.entry(column.id).or_insert_with(ColumnId::fresh),
                    };
                    Attribute { id, ..column.clone() }
                })
                .collect();
            let mut op = node.op.clone();
            for expr in op.expressions_mut() {
                edit(expr, |part| {
                    if let Op::Column(id, _) = &mut part.op {
                        *id = *fresh.get(id).unwrap_or(id);
                    }
                    true
                });
            }
            Plan::new(op, inputs, output)
        })
    }

    /// The expressions of the first output columns.
    fn defining_expressions(&self) -> &[Expr] {
        match &self.op {
            Operator::Project(exprs) | Operator::Aggregate { keys: exprs, .. } => exprs,
            _ => &[],
        }
    }

    /// Whether one run of the plan may stand for two.
    pub fn is_repeatable(&self) -> bool {
        self.nodes().all(|node| match &node.op {
            Operator::Observe { .. } => false,
            Operator::MapPython(function) | Operator::GroupedPython { function, .. } => function.deterministic,
            op => op.expressions().into_iter().all(Expr::is_deterministic),
        })
    }

    /// Equal for plans that give the same rows, whatever their columns' ids and aliases. Each node remembers its own.
    pub fn fingerprint(&self) -> u64 {
        let Ok(fingerprint) = walk::<_, _, _, Infallible>(
            self,
            |node| Ok((node, if node.fingerprint.get().is_some() { vec![] } else { node.inputs.iter().collect() })),
            |node, inputs| Ok(*node.fingerprint.get_or_init(|| hash_node(node, &inputs))),
        );
        fingerprint
    }
}

fn hash_node(node: &Plan, inputs: &[u64]) -> u64 {
    if let (Operator::Alias(_), [input]) = (&node.op, inputs) {
        return *input;
    }
    let state = &mut DefaultHasher::new();
    inputs.hash(state);
    hash_settings(node, state);
    let readable: Vec<&Attribute> = match inputs {
        [] => node.output.iter().collect(),
        _ => node.inputs.iter().flat_map(|input| input.output.iter()).collect(),
    };
    let mut positions: HashMap<_, _> = readable.iter().enumerate().map(|(at, column)| (column.id, at)).collect();
    for column in node.output.iter() {
        column.data_type.hash(state);
        if matches!(node.op, Operator::Generate { .. }) {
            positions.get(&column.id).hash(state);
        }
    }
    if matches!(node.op, Operator::LateralJoin(_)) {
        // The right side could only hash the names of the left columns that it reads.
        let width = node.inputs[0].output.len();
        let read = node.inputs[1].nodes().flat_map(|below| below.op.expressions()).flat_map(Expr::columns);
        read.filter_map(|id| positions.get(&id)).filter(|at| **at < width).for_each(|at| at.hash(state));
    }
    let mut next = readable.len();
    for part in node.op.expressions().into_iter().flat_map(Expr::nodes) {
        (part.args.len(), &part.data_type).hash(state);
        match &part.op {
            Op::Column(id, name) => positions.get(id).ok_or(name).hash(state),
            Op::Lambda(parameters) => {
                positions.extend(parameters.iter().map(|parameter| parameter.id).zip(next..));
                next += parameters.len();
            }
            other => other.hash(state),
        }
    }
    state.finish()
}

/// Hashes all of an operator but its expressions.
fn hash_settings(node: &Plan, state: &mut DefaultHasher) {
    fn names(columns: &[Attribute], state: &mut DefaultHasher) {
        columns.iter().for_each(|column| column.name.hash(state));
    }
    discriminant(&node.op).hash(state);
    match &node.op {
        Operator::Range { start, end, step, partitions } => (start, end, step, partitions).hash(state),
        Operator::Local(rows) => {
            rows.0.num_rows().hash(state);
            rows.0.columns().iter().for_each(|column| hash_array(&column.to_data(), state));
        }
        Operator::Scan(scan) => {
            let relation = &scan.relation;
            (relation.format, &relation.options, &relation.paths, &relation.data_columns).hash(state);
            relation.files.iter().for_each(|file| file.info.hash(state));
            names(&node.output, state);
        }
        Operator::Cached(cached) => (cached.id, &cached.columns).hash(state),
        Operator::Aggregate { keys, mode, .. } => (keys.len(), mode).hash(state),
        Operator::Generate { outer, .. } => outer.hash(state),
        Operator::Sort { keys, global } => keys.iter().for_each(|key| (key.order, global).hash(state)),
        Operator::Limit { offset, fetch, scope } => (offset, fetch, scope).hash(state),
        Operator::TopK { keys, offset, fetch, scope } => {
            keys.iter().for_each(|key| (key.order, offset, fetch, scope).hash(state));
        }
        Operator::Tail(count) => count.hash(state),
        Operator::Coalesce(count) => count.hash(state),
        Operator::Sample { lower, upper, with_replacement, seed } => {
            (lower.to_bits(), upper.to_bits(), with_replacement, seed).hash(state);
        }
        Operator::Join(join) | Operator::LateralJoin(join) => {
            (join.kind, join.strategy).hash(state);
            join.keys.iter().for_each(|key| key.null_safe.hash(state));
        }
        Operator::Exchange { partitioning, origin } => {
            (discriminant(partitioning), partitioning.count(), origin).hash(state);
            if let Partitioning::Range(keys, _) = partitioning {
                keys.iter().for_each(|key| key.order.hash(state));
            }
        }
        Operator::Observe { name, .. } => name.hash(state),
        Operator::MapPython(function) | Operator::GroupedPython { function, .. } => {
            function.hash(state);
            names(&node.output, state);
            node.inputs.iter().for_each(|input| names(&input.output, state));
            if let Operator::GroupedPython { sides, .. } = &node.op {
                sides.iter().for_each(|side| side.keys.len().hash(state));
            }
        }
        Operator::Write(write) => (write.format, &write.options, &write.path, &write.partition_columns).hash(state),
        Operator::Hint(hint) => hint.hash(state),
        Operator::OneRow
        | Operator::Project(_)
        | Operator::Filter(_)
        | Operator::Window(_)
        | Operator::Expand(_)
        | Operator::Union
        | Operator::EvalPython(_)
        | Operator::Alias(_)
        | Operator::Broadcast => {}
    }
}

fn hash_array(array: &ArrayData, state: &mut DefaultHasher) {
    (array.len(), array.offset()).hash(state);
    array.nulls().map(|nulls| (nulls.offset(), nulls.validity())).hash(state);
    array.buffers().iter().for_each(|buffer| buffer.as_slice().hash(state));
    array.child_data().iter().for_each(|child| hash_array(child, state));
}
