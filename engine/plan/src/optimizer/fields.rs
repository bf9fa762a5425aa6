//! Nested pruning: a Parquet scan reads only those fields of a struct that the query uses.

use std::collections::BTreeMap;

use kindling_formats::Format;
use kindling_functions::{Attribute, ColumnId, Expr, Op};
use kindling_types::{DataType, Field};
use rustc_hash::FxHashMap;

use super::columns::takes_all_columns;
use crate::expressions::edit;
use crate::scalar::field_root;
use crate::{Operator, Plan};

/// The parts of a value that are read.
#[derive(Default)]
struct Use {
    whole: bool,
    fields: BTreeMap<usize, Use>,
}

impl Use {
    fn is_partial(&self) -> bool {
        !self.whole && !self.fields.is_empty()
    }

    fn narrow(&self, data_type: &DataType) -> DataType {
        match data_type {
            DataType::Struct(fields) if self.is_partial() => DataType::structure(
                self.fields
                    .iter()
                    .map(|(at, used)| Field { data_type: used.narrow(&fields[*at].data_type), ..fields[*at].clone() }),
            ),
            other => other.clone(),
        }
    }
}

type Uses = FxHashMap<ColumnId, Use>;

pub(super) fn prune(plan: &Plan) -> Plan {
    let scans =
        plan.nodes().filter(|node| matches!(&node.op, Operator::Scan(scan) if scan.relation.format == Format::Parquet));
    let structs =
        scans.flat_map(|scan| scan.output.iter()).filter(|column| matches!(column.data_type, DataType::Struct(_)));
    let mut uses: Uses = structs.map(|column| (column.id, Use::default())).collect();
    if uses.is_empty() {
        return plan.clone();
    }
    record_uses(plan, &mut uses);
    uses.retain(|_, used| used.is_partial());
    plan.fold(|node, inputs| {
        let mut op = node.op.clone();
        for expr in op.expressions_mut() {
            edit(expr, |part| retype(part, &uses).is_none() && field_root(part).is_none());
        }
        let narrowed = node.output.iter().map(|column| match uses.get(&column.id) {
            Some(used) => Attribute { data_type: used.narrow(&column.data_type), ..column.clone() },
            None => column.clone(),
        });
        Plan::new(op, inputs, narrowed.collect::<Vec<_>>())
    })
}

fn record_uses(plan: &Plan, uses: &mut Uses) {
    let consumed = plan.nodes().filter(|node| takes_all_columns(&node.op)).flat_map(|node| &node.inputs);
    for column in consumed.chain([plan]).flat_map(|node| node.output.iter()) {
        uses.entry(column.id).and_modify(|used| used.whole = true);
    }
    for node in plan.nodes() {
        let mut pending = node.op.expressions();
        if let Operator::Project(_) = node.op {
            let mut output = node.output.iter();
            pending.retain(|expr| expr.as_column() != output.next().map(|column| column.id));
        }
        while let Some(expr) = pending.pop() {
            match expr.as_call() {
                // Any field shows whether the struct is null.
                Some(("isnull" | "isnotnull", [operand])) if reach(operand, uses).is_some() => {}
                _ => match reach(expr, uses) {
                    Some(used) => used.whole = true,
                    None => pending.extend(&expr.args),
                },
            }
        }
    }
}

/// The record for a chain of field accesses on a scanned struct.
fn reach<'a>(expr: &Expr, uses: &'a mut Uses) -> Option<&'a mut Use> {
    match expr.op {
        Op::Column(id, _) => uses.get_mut(&id),
        Op::Field(at) => Some(reach(&expr.args[0], uses)?.fields.entry(at).or_default()),
        _ => None,
    }
}

/// Gives a chain of field accesses its narrowed types and positions.
fn retype<'a>(expr: &mut Expr, uses: &'a Uses) -> Option<&'a Use> {
    let used = match &mut expr.op {
        Op::Column(id, _) => uses.get(id)?,
        Op::Field(at) => {
            let parent = retype(&mut expr.args[0], uses).filter(|parent| parent.is_partial())?;
            let used = parent.fields.get(at)?;
            *at = parent.fields.range(..*at).count();
            used
        }
        _ => return None,
    };
    expr.data_type = used.narrow(&expr.data_type);
    Some(used)
}
