//! Subqueries and time windows. Each resolves to a column that does not exist yet; the operator that reads the column
//! then attaches what makes it.

use itertools::Itertools;
use kindling_connect::subquery_expression::SubqueryType;
use kindling_connect::syntax::Subquery;
use kindling_connect::{Relation, SubqueryExpression};
use kindling_functions::{Attribute, ColumnId, Expr, Op, Term, coerce, common_type};
use kindling_plan::{Join, JoinKind, Operator, Plan};
use kindling_types::{DataType, Error, Result};

use crate::Resolver;
use crate::expressions::{fields_of, unnamed};
use crate::frame::Frame;
use crate::scope::Scope;
use crate::windows::extended;

/// Holds the mark's column and then the tested values, so that grouping and windows can rewrite those.
const IN_SUBQUERY: &str = "in subquery";

#[derive(Clone)]
pub struct Attachment {
    pub column: Attribute,
    pub source: Source,
}

#[derive(Clone)]
pub enum Source {
    Scalar(Plan),
    /// `EXISTS` and `IN`.
    Mark(Plan),
    /// Every window that a row may fall in, and the row's time.
    TimeWindows(Vec<Expr>, Expr),
    /// A row's time, and when its session would end.
    Session(Expr, Expr),
}

pub fn columns_read(plan: &Plan) -> impl Iterator<Item = ColumnId> {
    plan.nodes().flat_map(|node| node.op.expressions()).flat_map(Expr::columns)
}

impl Resolver<'_> {
    pub(crate) fn referenced(&self, subquery: &SubqueryExpression) -> Result<(Subquery, std::rc::Rc<Relation>)> {
        let query = self.references.get(&subquery.plan_id).cloned();
        let query = query.ok_or_else(|| {
            Error::analysis(
                "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_IN_EXISTS_SUBQUERY",
                "A subquery cannot be used here.",
            )
        })?;
        let kind = match subquery.subquery_type() {
            SubqueryType::Exists => Subquery::Exists,
            SubqueryType::In => Subquery::In(subquery.in_subquery_values.clone()),
            SubqueryType::TableArg => Subquery::Table(subquery.table_arg_options.clone().unwrap_or_default()),
            _ => Subquery::Scalar,
        };
        Ok((kind, query))
    }

    pub(crate) fn referenced_subquery(&mut self, subquery: &SubqueryExpression, scope: &Scope) -> Result<Term> {
        let (kind, query) = self.referenced(subquery)?;
        self.subquery(&kind, &query, scope)
    }

    /// Resolves a relation that may read the columns of `outer`.
    pub(crate) fn correlated(&mut self, query: &Relation, outer: Frame) -> Result<Frame> {
        self.outer.push(outer);
        let frame = self.relation(query);
        self.outer.pop();
        frame
    }

    pub(crate) fn subquery(&mut self, kind: &Subquery, query: &Relation, scope: &Scope) -> Result<Term> {
        let outer = match scope.frames {
            [] => Frame::one_row(),
            [left, right] => crate::joins::side_by_side(left, right, Join::new(JoinKind::Inner, None), false),
            frames => frames[0].clone(),
        };
        let visible = outer.columns.clone();
        let frame = self.correlated(query, outer)?;
        let read = columns_read(&frame.plan);
        let correlation = read
            .filter_map(|id| visible.iter().find(|column| column.attribute.id == id))
            .map(|column| column.name())
            .join(", ");
        match kind {
            Subquery::Scalar => {
                let [value] = &*frame.columns else {
                    let condition = "INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN";
                    return Err(Error::analysis(
                        condition,
                        format!("A scalar subquery must have one column, not {}.", frame.columns.len()),
                    ));
                };
                let column = Attribute::fresh("scalarsubquery", value.data_type().clone(), true);
                let plan = frame
                    .plan
                    .clone()
                    .project([(Attribute { nullable: value.attribute.nullable, ..column.clone() }, value.to_expr())]);
                Ok(unnamed(self.promise(column, Source::Scalar(plan)), format!("scalarsubquery({correlation})")))
            }
            Subquery::Exists => {
                let mark = self.promise(Attribute::fresh("exists", DataType::Boolean, false), Source::Mark(frame.plan));
                Ok(unnamed(mark, format!("exists({correlation})")))
            }
            Subquery::In(values) => {
                let values = self.terms(values, scope)?;
                let tested = values.iter().map(|value| &value.text).join(", ");
                Ok(unnamed(self.in_subquery(values, frame)?, format!("({tested} IN (listquery({correlation})))")))
            }
            Subquery::Table(_) => {
                let condition = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_TABLE_ARGUMENT";
                Err(Error::analysis(condition, "Only a table function takes a table as an argument."))
            }
        }
    }

    fn in_subquery(&mut self, values: Vec<Term>, frame: Frame) -> Result<Expr> {
        let mut values = values.into_iter().map(|value| value.expr).collect_vec();
        if let [row] = &values[..]
            && frame.columns.len() > 1
            && matches!(row.data_type, DataType::Struct(_))
        {
            values = fields_of(row).into_iter().map(|(_, field)| field).collect();
        }
        if values.len() != frame.columns.len() {
            let message =
                format!("IN compares {} values with a subquery of {} columns.", values.len(), frame.columns.len());
            return Err(Error::analysis("DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH", message));
        }
        let mut members = Vec::new();
        for (value, column) in values.iter_mut().zip(&*frame.columns) {
            let data_type =
                common_type(&[value.data_type.clone(), column.data_type().clone()], self.conf).ok_or_else(|| {
                    let message =
                        format!("IN cannot compare {} with {}.", value.data_type.sql(), column.data_type().sql());
                    Error::analysis("DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH", message)
                })?;
            *value = coerce(value.clone(), &data_type, self.conf)?;
            let member = coerce(column.to_expr(), &data_type, self.conf)?;
            members.push((Attribute::of(column.name().clone(), &member), member));
        }
        let nullable = values.iter().chain(members.iter().map(|(_, member)| member)).any(|expr| expr.nullable);
        let mark = self.promise(
            Attribute::fresh("exists", DataType::Boolean, nullable),
            Source::Mark(frame.plan.project(members)),
        );
        Ok(Expr::new(Op::Call(IN_SUBQUERY.into()), [vec![mark], values].concat(), DataType::Boolean, nullable))
    }

    pub(crate) fn promise(&mut self, column: Attribute, source: Source) -> Expr {
        let expr = column.to_expr();
        self.attachments.insert(column.id, Attachment { column, source });
        expr
    }

    /// The columns that a promised subquery reads.
    pub(crate) fn correlation(&self, id: ColumnId) -> impl Iterator<Item = ColumnId> {
        let plan = self.attachments.get(&id).and_then(|attachment| match &attachment.source {
            Source::Scalar(plan) | Source::Mark(plan) => Some(plan),
            _ => None,
        });
        plan.into_iter().flat_map(columns_read)
    }

    pub(crate) fn needs_attachment(&self, expr: &Expr) -> bool {
        !self.attachments.is_empty() && expr.columns().any(|id| self.attachments.contains_key(&id))
    }

    /// Widens the plan with every promised column that `exprs` read.
    pub(crate) fn attach(&mut self, mut plan: Plan, exprs: &mut [Expr]) -> Result<Plan> {
        for expr in exprs {
            if self.needs_attachment(expr) {
                *expr = self.attach_within(&mut plan, expr)?;
            }
        }
        Ok(plan)
    }

    fn attach_within(&mut self, plan: &mut Plan, expr: &Expr) -> Result<Expr> {
        expr.replace(&mut |node| {
            let (promised, values) = match node.as_call() {
                Some((IN_SUBQUERY, [mark, values @ ..])) => (mark, values),
                _ => (node, &[][..]),
            };
            let Some(attachment) = promised.as_column().and_then(|id| self.attachments.get(&id)).cloned() else {
                return Ok(None);
            };
            if !plan.output.iter().any(|column| column.id == attachment.column.id) {
                let values: Vec<_> =
                    values.iter().map(|value| self.attach_within(plan, value)).collect::<Result<_>>()?;
                *plan = self.attached(plan.clone(), attachment, values)?;
            }
            Ok(Some(promised.clone()))
        })
    }

    fn attached(&mut self, plan: Plan, Attachment { column, source }: Attachment, values: Vec<Expr>) -> Result<Plan> {
        let (kind, condition, right) = match source {
            Source::Scalar(right) => (JoinKind::LeftSingle, None, right),
            Source::Mark(right) => {
                let equalities = values
                    .into_iter()
                    .zip(&*right.output)
                    .map(|(value, member)| self.call("=", [value, member.to_expr()]));
                (JoinKind::Existence, Expr::all(equalities.collect::<Result<Vec<_>>>()?), right)
            }
            Source::TimeWindows(mut windows, time) => {
                let plan = if windows.len() == 1 {
                    extended(plan, vec![(column.clone(), windows.remove(0))])
                } else {
                    let kept = plan.output.iter().map(Attribute::to_expr).collect_vec();
                    let projections = windows.into_iter().map(|window| [&kept[..], &[window]].concat()).collect();
                    plan.appending(Operator::Expand(projections), [column.clone()])
                };
                let inside = self.formula("t IS NOT NULL AND t < w.end", &[("t", &time), ("w", &column.to_expr())])?;
                return Ok(plan.then(Operator::Filter(inside)));
            }
            Source::Session(time, end) => return self.sessions(plan, column, &time, &end, None),
        };
        let output = [&plan.output[..], &[column]].concat();
        Ok(Plan::new(Operator::LateralJoin(Join::new(kind, condition)), vec![plan, right], output))
    }
}
