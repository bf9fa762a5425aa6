//! Plan pieces that several rewrites make.

use arrow::array::RecordBatch;
use kindling_functions::{Attribute, Expr};
use kindling_types::arrow_schema;

use crate::scalar::{as_attribute, passing};
use crate::{Join, JoinKind, LimitScope, LocalRows, Operator, Plan};

impl Plan {
    pub(crate) fn empty(columns: &[Attribute]) -> Plan {
        let fields: Vec<_> = columns.iter().map(Attribute::to_field).collect();
        Plan::new(Operator::Local(LocalRows(RecordBatch::new_empty(arrow_schema(&fields)))), vec![], columns)
    }

    pub(crate) fn filter(self, conditions: Vec<Expr>) -> Plan {
        match Expr::all(conditions) {
            Some(condition) => self.then(Operator::Filter(condition)),
            None => self,
        }
    }

    pub(crate) fn limit(self, fetch: u64, scope: LimitScope) -> Plan {
        self.then(Operator::Limit { offset: 0, fetch: Some(fetch), scope })
    }

    /// Outputs just these columns, in this order and under these names.
    pub(crate) fn exactly(self, columns: &[Attribute]) -> Plan {
        if self.outputs(columns) { self } else { self.project(passing(columns)) }
    }

    pub(crate) fn outputs(&self, columns: &[Attribute]) -> bool {
        self.output.len() == columns.len()
            && self.output.iter().zip(columns).all(|(a, b)| a.id == b.id && a.name == b.name)
    }

    /// Appends computed columns.
    pub(crate) fn extended(self, columns: Vec<(Attribute, Expr)>) -> Plan {
        if columns.is_empty() { self } else { self.clone().project(passing(&self.output).chain(columns)) }
    }

    /// Computes the expressions as columns of their own, and leaves references to those in their place.
    pub(crate) fn precomputing<'a>(self, exprs: impl IntoIterator<Item = &'a mut Expr>, name: &str) -> Plan {
        let computed = exprs.into_iter().filter(|expr| expr.as_column().is_none()).map(|expr| {
            let column = Attribute::of(name, expr);
            let reference = column.to_expr();
            (column, std::mem::replace(expr, reference))
        });
        self.extended(computed.collect())
    }

    /// `mark` is needed by an existence join alone.
    pub(crate) fn join(self, right: Plan, join: Box<Join>, mark: Option<&Attribute>) -> Plan {
        let mut output = join.kind.output(&self.output, &right.output);
        output.extend(mark.filter(|_| join.kind == JoinKind::Existence).cloned());
        Plan::new(Operator::Join(join), vec![self, right], output)
    }

    pub(crate) fn join_on(self, right: Plan, kind: JoinKind, conditions: Vec<Expr>) -> Plan {
        self.join(right, Join::new(kind, Expr::all(conditions)), None)
    }

    pub(crate) fn aggregate(self, keys: Vec<Expr>, aggregates: Vec<(Attribute, Expr)>) -> Plan {
        let named =
            keys.iter().map(|key| as_attribute(key).unwrap_or_else(|| Attribute::of("_groupingexpression", key)));
        let (results, aggregates): (Vec<_>, Vec<_>) = aggregates.into_iter().unzip();
        let output: Vec<_> = named.chain(results).collect();
        Plan::new(Operator::Aggregate { keys, aggregates, mode: crate::AggregateMode::Complete }, vec![self], output)
    }

    /// This node's operator, or a changed one, over inputs whose columns may have changed.
    pub(crate) fn rebuilt(&self, op: Operator, inputs: Vec<Plan>) -> Plan {
        let appended = |count: usize| -> Vec<_> {
            inputs[0].output.iter().chain(&self.output[self.output.len() - count..]).cloned().collect()
        };
        let output = match op {
            Operator::Join(join) => return inputs[0].clone().join(inputs[1].clone(), join, self.output.last()),
            Operator::Window(ref exprs) | Operator::EvalPython(ref exprs) => appended(exprs.len()).into(),
            _ if op.keeps_columns() => inputs[0].output.clone(),
            _ => self.output.clone(),
        };
        Plan::new(op, inputs, output)
    }
}

impl Operator {
    /// Whether the output is the one input's columns.
    pub(crate) fn keeps_columns(&self) -> bool {
        use Operator::*;
        matches!(self, Filter(_) | Sort { .. } | Limit { .. } | Tail(_) | Sample { .. } | Exchange { .. } | Coalesce(_))
            || matches!(self, Observe { .. } | Alias(_) | Hint(_) | TopK { .. } | Broadcast)
    }
}

impl JoinKind {
    pub(crate) fn is_inner(self) -> bool {
        matches!(self, JoinKind::Inner | JoinKind::Cross)
    }

    /// Whether rows of the left and of the right input can be output without a match.
    pub(crate) fn preserves(self) -> [bool; 2] {
        match self {
            JoinKind::Inner | JoinKind::Cross | JoinKind::LeftSemi => [false, false],
            JoinKind::RightOuter => [false, true],
            JoinKind::FullOuter => [true, true],
            _ => [true, false],
        }
    }

    /// Whether the left and the right columns are filled with nulls where there is no match.
    pub(crate) fn pads(self) -> [bool; 2] {
        let [left, right] = self.preserves();
        [right, left]
    }

    /// Whether the right input only selects or marks left rows.
    pub(crate) fn only_tests(self) -> bool {
        matches!(self, JoinKind::LeftSemi | JoinKind::LeftAnti | JoinKind::NullAwareAnti | JoinKind::Existence)
    }
}
