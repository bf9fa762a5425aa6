//! Window expressions, and the operators that compute them.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use kindling_connect::expression::Window;
use kindling_connect::expression::window::window_frame::frame_boundary::Boundary;
use kindling_connect::expression::window::window_frame::{FrameBoundary, FrameType};
use kindling_connect::{Expression, required};
use kindling_functions::{Attribute, Expr, FrameBound, Op, Term, WindowSpec, coerce, literal_text};
use kindling_plan::{Operator, Plan};
use kindling_types::{DataType, Error, Result, Value};

use crate::Resolver;
use crate::expressions::{sort_order, sort_text, unnamed};
use crate::scope::Scope;

pub fn has_window(expr: &Expr) -> bool {
    expr.nodes().any(|node| matches!(node.op, Op::Window(_)))
}

fn mismatch(kind: &str, message: &str) -> Error {
    Error::analysis(&format!("DATATYPE_MISMATCH.{kind}"), message)
}

impl Resolver<'_> {
    pub(crate) fn window(&mut self, function: &Expression, window: &Window, scope: &Scope) -> Result<Term> {
        let Term { expr: function, text: function_text, .. } = self.term(function, scope)?;
        let partition = self.terms(&window.partition_spec, scope)?;
        let order: Vec<_> = window
            .order_spec
            .iter()
            .map(|key| Ok((self.child(&key.child, scope)?, sort_order(key))))
            .collect::<Result<_>>()?;
        for (key, _) in &order {
            crate::rows::check_orderable(key)?;
        }
        let mut spec = WindowSpec {
            partition_keys: partition.len(),
            order: order.iter().map(|(_, order)| *order).collect(),
            by_rows: order.is_empty(),
            lower: FrameBound::Unbounded,
            upper: if order.is_empty() { FrameBound::Unbounded } else { FrameBound::CurrentRow },
        };
        if let Some(frame) = &window.frame_spec {
            spec.by_rows = frame.frame_type() == FrameType::Row;
            let keys = (!spec.by_rows).then(|| order.iter().map(|(key, _)| &key.expr.data_type).collect_vec());
            spec.lower = self.frame_bound(required(&frame.lower)?, keys.as_deref())?;
            spec.upper = self.frame_bound(required(&frame.upper)?, keys.as_deref())?;
            self.check_frame(&spec)?;
        }
        fit_frame(&function, &function_text, &mut spec, window.frame_spec.is_some(), self)?;

        let clause = |title: &str, keys: String| (!keys.is_empty()).then(|| format!("{title} BY {keys}"));
        let clauses = [
            clause("PARTITION", partition.iter().map(|key| &key.text).join(", ")),
            clause("ORDER", order.iter().map(|(key, order)| sort_text(key, *order)).join(", ")),
            Some(self.frame_text(&spec, window)),
        ];
        let text = format!("{function_text} OVER ({})", clauses.into_iter().flatten().join(" "));
        let keys = partition.into_iter().chain(order.into_iter().map(|(key, _)| key)).map(|key| key.expr).collect_vec();
        // A function that the table rewrites, such as `regr_count`, may hold several aggregates.
        let spec = Arc::new(spec);
        let windowed = function.replace(&mut |node| {
            let takes_window = node.is_aggregate() || matches!(node.op, Op::WindowFunction { .. });
            let args = || [std::slice::from_ref(node), &keys].concat();
            Ok(takes_window.then(|| Expr::new(Op::Window(spec.clone()), args(), node.data_type.clone(), node.nullable)))
        })?;
        if windowed == function {
            return Err(Error::analysis(
                "UNSUPPORTED_EXPR_FOR_WINDOW",
                format!("\"{function_text}\" cannot be used over a window."),
            ));
        }
        Ok(unnamed(windowed, text))
    }

    /// `range_keys` are the types of the sort keys, for a `RANGE` frame.
    fn frame_bound(&mut self, bound: &FrameBoundary, range_keys: Option<&[&DataType]>) -> Result<FrameBound> {
        let offset = match required(&bound.boundary)? {
            Boundary::CurrentRow(_) => return Ok(FrameBound::CurrentRow),
            Boundary::Unbounded(_) => return Ok(FrameBound::Unbounded),
            Boundary::Value(offset) => self.standalone(offset)?,
        };
        let is_interval = matches!(
            offset.data_type,
            DataType::DayTimeInterval(..) | DataType::YearMonthInterval(..) | DataType::CalendarInterval
        );
        let data_type = match range_keys {
            None if offset.data_type.is_integral() => DataType::Int,
            Some([]) => return Err(mismatch("RANGE_FRAME_WITHOUT_ORDER", "A RANGE frame needs an ORDER BY.")),
            Some([key]) if key.is_numeric() && offset.data_type.is_numeric() => (*key).clone(),
            Some([DataType::Date]) if offset.data_type == DataType::Int => DataType::Int,
            Some([DataType::Date | DataType::Timestamp | DataType::TimestampNtz]) if is_interval => {
                offset.data_type.clone()
            }
            Some([DataType::Date | DataType::Timestamp | DataType::TimestampNtz]) => {
                return Err(mismatch(
                    "RANGE_FRAME_INVALID_TYPE",
                    "A RANGE frame over dates or timestamps needs an interval.",
                ));
            }
            Some([_, _, ..]) => {
                return Err(mismatch(
                    "RANGE_FRAME_MULTI_ORDER",
                    "A RANGE frame with an offset needs exactly one sort key.",
                ));
            }
            _ => {
                return Err(mismatch(
                    "SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE",
                    "The frame's bounds do not suit the sort key's type.",
                ));
            }
        };
        let value = coerce(offset, &data_type, self.conf)?.constant(self.conf)?.filter(|value| !value.is_null());
        let value = value.ok_or_else(|| {
            mismatch("SPECIFIED_WINDOW_FRAME_WITHOUT_FOLDABLE", "A frame's bounds must be constants.")
        })?;
        Ok(FrameBound::Offset(Expr::literal(value, data_type)))
    }

    fn check_frame(&self, spec: &WindowSpec) -> Result<()> {
        if let (FrameBound::Offset(lower), FrameBound::Offset(upper)) = (&spec.lower, &spec.upper)
            && lower.data_type != DataType::CalendarInterval
            && self.call(">", [lower.clone(), upper.clone()])?.constant(self.conf)? == Some(true.into())
        {
            return Err(mismatch(
                "SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON",
                "The frame's lower bound is above its upper bound.",
            ));
        }
        let is_whole = spec.lower == FrameBound::Unbounded && spec.upper == FrameBound::Unbounded;
        if !spec.by_rows && spec.order.is_empty() && !is_whole {
            return Err(mismatch("RANGE_FRAME_WITHOUT_ORDER", "A RANGE frame needs an ORDER BY."));
        }
        Ok(())
    }

    fn frame_text(&self, spec: &WindowSpec, window: &Window) -> String {
        let bound = |bound: &FrameBound, written: Option<&FrameBoundary>, side: &str| match bound {
            FrameBound::Unbounded => format!("UNBOUNDED {side}"),
            FrameBound::CurrentRow => "CURRENT ROW".to_owned(),
            FrameBound::Offset(offset) => {
                let text = literal_text(offset.as_literal().unwrap_or(&Value::Null), &offset.data_type, self.conf);
                let from_sql = matches!(written.and_then(|x| x.boundary.as_ref()), Some(Boundary::Value(x)) if x.as_phrase().is_some());
                if from_sql && text.contains('-') {
                    format!("{} PRECEDING", text.replacen('-', "", 1))
                } else {
                    format!("{text} FOLLOWING")
                }
            }
        };
        let written = window.frame_spec.as_deref();
        let lower = bound(&spec.lower, written.and_then(|frame| frame.lower.as_deref()), "PRECEDING");
        let upper = bound(&spec.upper, written.and_then(|frame| frame.upper.as_deref()), "FOLLOWING");
        format!("{} BETWEEN {lower} AND {upper}", if spec.by_rows { "ROWS" } else { "RANGE" })
    }

    /// Adds operators for the windows in `exprs`, innermost first, and leaves columns in their place.
    pub(crate) fn compute_windows(&mut self, mut plan: Plan, exprs: &mut [Expr]) -> Result<Plan> {
        while exprs.iter().any(has_window) {
            let mut found = IndexMap::<Expr, Attribute>::new();
            for expr in exprs.iter_mut() {
                *expr = expr.replace(&mut |node| {
                    let is_innermost = matches!(node.op, Op::Window(_)) && !node.args.iter().any(has_window);
                    let name = format!("_we{}", found.len());
                    Ok(is_innermost
                        .then(|| found.entry(node.clone()).or_insert_with(|| Attribute::of(name, node)).to_expr()))
                })?;
            }
            let (mut windows, columns): (Vec<_>, Vec<_>) = found.into_iter().unzip();
            plan = self.attach(plan, &mut windows)?;
            let operands = windows.iter_mut().flat_map(|window| {
                let (function, keys) = window.args.split_at_mut(1);
                function[0].args.iter_mut().filter(|arg| !arg.is_foldable()).chain(keys)
            });
            plan = as_columns(plan, operands, "_w");
            let mut groups = IndexMap::<_, (Vec<_>, Vec<_>)>::new();
            for (window, column) in windows.into_iter().zip(columns) {
                let Op::Window(spec) = &window.op else { continue };
                let is_python = matches!(window.args[0].op, Op::Python(_));
                let group = groups.entry((window.args[1..].to_vec(), spec.order.clone(), is_python)).or_default();
                group.0.push(window);
                group.1.push(column);
            }
            plan = groups
                .into_values()
                .fold(plan, |plan, (windows, columns)| plan.appending(Operator::Window(windows), columns));
        }
        Ok(plan)
    }
}

/// Ranking and offset functions bring their own frame.
fn fit_frame(function: &Expr, text: &str, spec: &mut WindowSpec, has_frame: bool, resolver: &Resolver) -> Result<()> {
    let name = match &function.op {
        Op::Aggregate(call) if call.distinct => {
            return Err(Error::analysis(
                "DISTINCT_WINDOW_FUNCTION_UNSUPPORTED",
                format!("\"{text}\" cannot be used over a window."),
            ));
        }
        Op::WindowFunction { name, .. } => &**name,
        _ => return Ok(()),
    };
    if spec.order.is_empty() {
        return Err(Error::analysis(
            "WINDOW_FUNCTION_FRAME_NOT_ORDERED",
            format!("The window function {name} needs an ORDER BY."),
        ));
    }
    let own = match name {
        "nth_value" => return Ok(()),
        "lag" | "lead" if has_frame => {
            return Err(Error::analysis("_LEGACY_ERROR_TEMP_1035", format!("{name} takes no window frame.")));
        }
        "lag" | "lead" => {
            let offset = function.args.get(1).map(|offset| offset.constant(resolver.conf)).transpose()?.flatten();
            let offset = offset.and_then(|offset| offset.as_int()).unwrap_or(1);
            let bound = FrameBound::Offset(Expr::literal(if name == "lag" { -offset } else { offset }, DataType::Int));
            (true, bound.clone(), bound)
        }
        _ => (name != "cume_dist", FrameBound::Unbounded, FrameBound::CurrentRow),
    };
    if has_frame && own != (spec.by_rows, spec.lower.clone(), spec.upper.clone()) {
        return Err(Error::analysis("_LEGACY_ERROR_TEMP_1036", format!("{name} cannot use this window frame.")));
    }
    (spec.by_rows, spec.lower, spec.upper) = own;
    Ok(())
}

/// Computes each operand that is not yet a column, once, and leaves its column in its place.
pub fn as_columns<'a>(plan: Plan, operands: impl IntoIterator<Item = &'a mut Expr>, prefix: &str) -> Plan {
    let mut computed = IndexMap::<Expr, Attribute>::new();
    for operand in operands.into_iter().filter(|operand| operand.as_column().is_none()) {
        let name = format!("{prefix}{}", computed.len());
        *operand = computed.entry(operand.clone()).or_insert_with(|| Attribute::of(name, operand)).to_expr();
    }
    extended(plan, computed.into_iter().map(|(expr, column)| (column, expr)).collect())
}

/// Appends computed columns.
pub fn extended(plan: Plan, columns: Vec<(Attribute, Expr)>) -> Plan {
    if columns.is_empty() {
        return plan;
    }
    let kept = plan.output.iter().map(|column| (column.clone(), column.to_expr())).collect_vec();
    plan.project(kept.into_iter().chain(columns))
}
