//! Joins of every kind.

use std::collections::HashSet;

use itertools::Itertools;
use kindling_connect::join::JoinType;
use kindling_connect::relation::RelType;
use kindling_connect::{self as connect, AsOfJoin, Expression, LateralJoin, NearestByJoin, Relation, required};
use kindling_functions::{Attribute, Expr, FunctionKind, SortKey, SortOrder, kind};
use kindling_plan::{Join, JoinKind, LimitScope, Operator, Plan};
use kindling_types::{Error, Result};

use crate::frame::{Column, Frame, Hidden, attributes};
use crate::rows::check_plain;
use crate::scope::Scope;
use crate::selection::Item;
use crate::{Resolver, Routine};

fn join_kind(join_type: JoinType) -> JoinKind {
    match join_type {
        JoinType::Inner | JoinType::Unspecified => JoinKind::Inner,
        JoinType::Cross => JoinKind::Cross,
        JoinType::LeftOuter => JoinKind::LeftOuter,
        JoinType::RightOuter => JoinKind::RightOuter,
        JoinType::FullOuter => JoinKind::FullOuter,
        JoinType::LeftSemi => JoinKind::LeftSemi,
        JoinType::LeftAnti => JoinKind::LeftAnti,
    }
}

pub fn side_by_side(left: &Frame, right: &Frame, join: Box<Join>, lateral: bool) -> Frame {
    let output = join.kind.output(&left.plan.output, &right.plan.output);
    let columns = left
        .columns
        .iter()
        .chain(&*right.columns)
        .zip(&output)
        .map(|(column, attribute)| column.with_attribute(attribute.clone()))
        .collect_vec();
    let hidden = left.hidden.iter().chain(&right.hidden).cloned().collect_vec();
    let (left_hidden, right_hidden) = hidden.split_at(left.hidden.len());
    let attributes_of = |side: &[Hidden]| side.iter().map(|hidden| hidden.column.attribute.clone()).collect_vec();
    let padded = join.kind.output(&attributes_of(left_hidden), &attributes_of(right_hidden));
    let op = if lateral { Operator::LateralJoin(join) } else { Operator::Join(join) };
    let mut frame = Frame::with_columns(
        Plan::new(op, vec![left.plan.clone(), right.plan.clone()], output),
        columns,
        [left.clone(), right.clone()],
    );
    frame.hidden = hidden
        .into_iter()
        .zip(padded)
        .map(|(hidden, attribute)| Hidden { column: hidden.column.with_attribute(attribute), ..hidden })
        .collect();
    frame
}

impl Resolver<'_> {
    pub(crate) fn join(&mut self, message: &connect::Join, natural: bool, left: Frame) -> Result<Frame> {
        let (kind, right) = (join_kind(message.join_type()), self.input(&message.right)?);
        let shared = left
            .columns
            .iter()
            .map(|column| column.name().to_string())
            .filter(|name| natural && !right.named(name, self.conf).is_empty());
        let using = shared.chain(message.using_columns.iter().cloned()).collect_vec();
        if !using.is_empty() {
            let (keys, condition) = self.using_keys(&using, &left, &right)?;
            return self.merge_keys(side_by_side(&left, &right, Join::new(kind, condition), false), &keys, kind);
        }
        let condition = self.join_condition(message.join_condition.as_ref(), &left, &right)?;
        self.joined(left, right, kind, condition, false)
    }

    fn join_condition(&mut self, condition: Option<&Expression>, left: &Frame, right: &Frame) -> Result<Option<Expr>> {
        let Some(condition) = condition else { return Ok(None) };
        let term = self.term(condition, &Scope { frames: &[left.clone(), right.clone()], ..Default::default() })?;
        check_plain(&term.expr, "A join's condition")?;
        self.condition(term, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE").map(Some)
    }

    fn joined(
        &mut self,
        left: Frame,
        right: Frame,
        kind: JoinKind,
        condition: Option<Expr>,
        lateral: bool,
    ) -> Result<Frame> {
        let mut frame = side_by_side(&left, &right, Join::new(kind, None), lateral);
        let mut sides = [left.reaching(&condition), right.reaching(&condition)];
        let (mut conjuncts, mut afterwards) = (Vec::new(), Vec::new());
        match condition {
            Some(condition) if self.needs_attachment(&condition) => {
                for conjunct in condition.conjuncts() {
                    let mut conjunct = [conjunct.clone()];
                    if !self.needs_attachment(&conjunct[0]) {
                        conjuncts.extend(conjunct);
                    } else if matches!(kind, JoinKind::Inner | JoinKind::Cross) {
                        afterwards.extend(conjunct);
                    } else {
                        let side = self.side_for_subquery(&conjunct[0], &sides)?;
                        sides[side] = self.attach(sides[side].clone(), &mut conjunct)?;
                        conjuncts.extend(conjunct);
                    }
                }
            }
            plain => conjuncts.extend(plain),
        }
        let (output, join) = (kind.output(&sides[0].output, &sides[1].output), Join::new(kind, Expr::all(conjuncts)));
        let mut plan =
            Plan::new(if lateral { Operator::LateralJoin(join) } else { Operator::Join(join) }, sides.into(), output);
        if let Some(condition) = Expr::all(afterwards) {
            plan = self.filtered(plan, condition)?;
        }
        frame.plan =
            if plan.output.len() == frame.columns.len() { plan } else { plan.select(attributes(&frame.columns)) };
        Ok(frame)
    }

    /// The input of an outer or semi join over which a condition's subqueries can be computed.
    fn side_for_subquery(&mut self, conjunct: &Expr, sides: &[Plan; 2]) -> Result<usize> {
        for side in [0, 1] {
            let other = sides[1 - side].column_ids();
            let attached = self.attach(sides[side].clone(), &mut [conjunct.clone()])?;
            if !crate::attachments::columns_read(&attached).any(|id| other.contains(&id)) {
                return Ok(side);
            }
        }
        let condition = "UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.UNSUPPORTED_CORRELATED_EXPRESSION_IN_JOIN_CONDITION";
        Err(Error::analysis(condition, "A subquery in this join's condition cannot read both sides."))
    }

    fn using_keys(&self, names: &[String], left: &Frame, right: &Frame) -> Result<(Vec<[Column; 2]>, Option<Expr>)> {
        let key = |name: &String, frame: &Frame, side: &str| {
            let columns = frame.columns.iter().map(|column| format!("`{}`", column.name())).join(", ");
            let message = format!("The join column `{name}` is not on the {side} side, which has [{columns}].");
            frame
                .named(name, self.conf)
                .first()
                .map(|column| (*column).clone())
                .ok_or_else(|| Error::analysis("UNRESOLVED_USING_COLUMN_FOR_JOIN", message))
        };
        let keys = names
            .iter()
            .map(|name| Ok([key(name, left, "left")?, key(name, right, "right")?]))
            .collect::<Result<Vec<_>>>()?;
        let equalities = keys
            .iter()
            .map(|[left, right]| self.call("=", [left.to_expr(), right.to_expr()]))
            .collect::<Result<Vec<_>>>()?;
        Ok((keys, Expr::all(equalities)))
    }

    /// Puts each `USING` key first, once, and hides the two that it came from.
    fn merge_keys(&mut self, joined: Frame, keys: &[[Column; 2]], kind: JoinKind) -> Result<Frame> {
        let padded = |key: &Column| joined.columns.iter().find(|column| column.origin == key.origin);
        let (mut items, mut hidden) = (Vec::new(), Vec::new());
        for [left, right] in keys {
            match (padded(left), padded(right), kind) {
                (Some(left), Some(right), JoinKind::FullOuter) => {
                    items.push(Item::computed(
                        left.name().clone(),
                        self.call("coalesce", [left.to_expr(), right.to_expr()])?,
                    ));
                    hidden.extend([left, right]);
                }
                (left, Some(shown), JoinKind::RightOuter) => {
                    items.push(Item::passing(shown));
                    hidden.extend(left);
                }
                (left, right, _) => {
                    items.extend(left.map(Item::passing));
                    hidden.extend(right);
                }
            }
        }
        let merged: HashSet<_> = keys.iter().flatten().map(|key| key.origin).collect();
        items.extend(joined.items().into_iter().filter(|item| !merged.contains(&item.origin)));
        let hidden = hidden.into_iter().map(|column| Hidden { column: column.clone(), scan: None }).collect_vec();
        let mut frame = self.project(joined, items)?;
        frame.hidden.extend(hidden);
        Ok(frame)
    }

    pub(crate) fn lateral_join(&mut self, message: &LateralJoin, left: Frame) -> Result<Frame> {
        let (kind, right) = (join_kind(message.join_type()), required(&message.right)?);
        if !matches!(kind, JoinKind::Inner | JoinKind::Cross | JoinKind::LeftOuter) {
            return Err(Error::parse(
                "INVALID_LATERAL_JOIN_TYPE",
                "A lateral join must be inner, cross or left outer.",
            ));
        }
        let is_unconditional = message.join_condition.is_none() || kind != JoinKind::LeftOuter;
        if is_unconditional && let Some(frame) = self.lateral_function(right, kind == JoinKind::LeftOuter, &left)? {
            return match &message.join_condition {
                Some(condition) => self.filter(condition, frame),
                None => Ok(frame),
            };
        }
        let right = self.correlated(right, left.clone())?;
        let condition = self.join_condition(message.join_condition.as_ref(), &left, &right)?;
        self.joined(left, right, kind, condition, true)
    }

    /// A generator or Python table function needs no join: it is called for each row on the left.
    fn lateral_function(&mut self, right: &Relation, outer: bool, left: &Frame) -> Result<Option<Frame>> {
        let mut source = right;
        while let Some(inner) = match required(&source.rel_type)? {
            RelType::SubqueryAlias(alias) => alias.input.as_deref(),
            RelType::ToDf(names) => names.input.as_deref(),
            _ => None,
        } {
            source = inner;
        }
        let yields_rows = match required(&source.rel_type)? {
            RelType::UnresolvedTableValuedFunction(call) => {
                match self.environment.routine(std::slice::from_ref(&call.function_name)) {
                    Some(routine) => matches!(routine, Routine::PythonTable(_)),
                    None => kind(&call.function_name.to_lowercase()) == Some(FunctionKind::Generator),
                }
            }
            other => matches!(other, RelType::CommonInlineUserDefinedTableFunction(_)),
        };
        if !yields_rows {
            return Ok(None);
        }
        let right = self.correlated(right, left.clone())?;
        let Some(call) = right.plan.nodes().find(|node| matches!(node.op, Operator::Generate { .. })) else {
            return Ok(None);
        };
        let (Operator::Generate { generator, outer: keeps_empty }, Operator::OneRow) = (&call.op, &call.inputs[0].op)
        else {
            return Ok(None);
        };
        if matches!(&generator.op, kindling_functions::Op::Python(function) if function.takes_batches()) {
            let message =
                "An Arrow UDTF takes whole batches, so a lateral join cannot match its rows with their input.";
            return Err(Error::analysis("LATERAL_JOIN_WITH_ARROW_UDTF_UNSUPPORTED", message));
        }
        // Spark drops the rows that yield nothing even from an outer join.
        let mut frame = side_by_side(
            left,
            &right,
            Join::new(if outer { JoinKind::LeftOuter } else { JoinKind::Inner }, None),
            true,
        );
        let made = attributes(&frame.columns[left.columns.len()..]);
        let plan = left
            .reaching([generator])
            .appending(Operator::Generate { generator: generator.clone(), outer: *keeps_empty }, made);
        frame.plan =
            if plan.output.len() == frame.columns.len() { plan } else { plan.select(attributes(&frame.columns)) };
        Ok(Some(frame))
    }

    /// For each row on the left, the best `count` rows on the right that pass the condition.
    fn best_matches(
        &mut self,
        left: &Frame,
        right: &Frame,
        kind: &str,
        condition: Option<Expr>,
        rank: SortKey,
        count: u64,
    ) -> Result<Frame> {
        let kind = match kind.to_lowercase().replace('_', "").as_str() {
            "inner" => JoinKind::Inner,
            "left" | "leftouter" => JoinKind::LeftOuter,
            _ => {
                return Err(Error::analysis(
                    "UNSUPPORTED_JOIN_TYPE",
                    format!("This join must be inner or left outer, not '{kind}'."),
                ));
            }
        };
        let mut best = right.clone();
        if let Some(condition) = condition {
            best = best.then(Operator::Filter(condition));
        }
        let best = best.then(Operator::Sort { keys: vec![rank], global: true });
        let best = best.then(Operator::Limit { offset: 0, fetch: Some(count), scope: LimitScope::Global });
        Ok(side_by_side(left, &best, Join::new(kind, None), true))
    }

    pub(crate) fn as_of_join(&mut self, message: &AsOfJoin, left: Frame) -> Result<Frame> {
        let right = self.input(&message.right)?;
        let time = self.term(required(&message.left_as_of)?, &Scope::of(&left))?.expr;
        let other = self.term(required(&message.right_as_of)?, &Scope::of(&right))?.expr;
        let tolerance = message.tolerance.as_ref().map(|tolerance| self.standalone(tolerance)).transpose()?;
        let (exact, or_equal) = if message.allow_exact_matches { ("true", "=") } else { ("l <> r", "") };
        let (side, distance) = match message.direction.to_lowercase().as_str() {
            "backward" => (format!("l >{or_equal} r"), "l - r"),
            "forward" => (format!("l <{or_equal} r"), "r - l"),
            "nearest" => (format!("l IS NOT NULL AND r IS NOT NULL AND {exact}"), "abs(l - r)"),
            other => {
                return Err(Error::analysis(
                    "AS_OF_JOIN.UNSUPPORTED_DIRECTION",
                    format!("There is no direction '{other}'."),
                ));
            }
        };
        let names = [("l", &time), ("r", &other), ("tolerance", tolerance.as_ref().unwrap_or(&time))];
        let near = if tolerance.is_some() { format!(" AND {distance} <{or_equal} tolerance") } else { String::new() };
        let (_, same_keys) = self.using_keys(&message.using_columns, &left, &right)?;
        let conditions = [
            Some(self.formula(&(side + &near), &names)?),
            same_keys,
            self.join_condition(message.join_expr.as_ref(), &left, &right)?,
        ];
        let rank = SortKey { expr: self.formula(distance, &names)?, order: SortOrder::ASCENDING };
        let joined =
            self.best_matches(&left, &right, &message.join_type, Expr::all(conditions.into_iter().flatten()), rank, 1)?;
        self.right_side_nullable(joined, left.columns.len())
    }

    pub(crate) fn nearest_by_join(&mut self, message: &NearestByJoin, left: Frame) -> Result<Frame> {
        let right = self.input(&message.right)?;
        let rank = self.term(
            required(&message.ranking_expression)?,
            &Scope { frames: &[left.clone(), right.clone()], ..Default::default() },
        )?;
        crate::rows::check_orderable(&rank)?;
        let is_ranked = self.call("isnotnull", [rank.expr.clone()])?;
        let order = SortOrder { descending: message.direction.eq_ignore_ascii_case("similarity"), nulls_first: false };
        let joined = self.best_matches(
            &left,
            &right,
            &message.join_type,
            Some(is_ranked),
            SortKey { expr: rank.expr, order },
            message.num_results.max(0) as u64,
        )?;
        self.right_side_nullable(joined, left.columns.len())
    }

    fn right_side_nullable(&mut self, joined: Frame, left_width: usize) -> Result<Frame> {
        let column = |(at, column): (usize, &Column)| {
            column.with_attribute(Attribute {
                nullable: column.attribute.nullable || at >= left_width,
                ..column.attribute.clone()
            })
        };
        let items = joined.columns.iter().enumerate().map(column).map(|column| Item::passing(&column)).collect();
        self.project(joined, items)
    }
}
