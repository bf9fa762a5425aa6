//! `groupBy` and `GROUP BY`, with rollups, cubes and grouping sets.

use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;
use kindling_connect::aggregate::GroupType;
use kindling_connect::expression::ExprType;
use kindling_connect::expression::literal::LiteralType;
use kindling_connect::syntax::{GroupBy, Phrase, Select};
use kindling_connect::{Aggregate, Expression, build, required};
use kindling_functions::{Attribute, ColumnId, Expr, Op};
use kindling_plan::{AggregateMode, Operator, Plan};
use kindling_types::{DataType, Error, Result};

use crate::Resolver;
use crate::attachments::{Attachment, Source};
use crate::calls::{GROUPING, GROUPING_ID};
use crate::expressions::{long, null};
use crate::frame::Frame;
use crate::scope::Scope;
use crate::selection::Selection;
use crate::windows::has_window;

#[derive(Clone, Default)]
pub struct Grouping {
    pub keys: Vec<Expr>,
    /// Positions in `keys`.
    pub sets: Option<Vec<Vec<usize>>>,
}

impl Grouping {
    pub fn by(keys: impl IntoIterator<Item = Expr>) -> Grouping {
        Grouping { keys: keys.into_iter().unique().collect(), sets: None }
    }

    fn position(&mut self, key: Expr) -> usize {
        self.keys.iter().position(|known| *known == key).unwrap_or_else(|| {
            self.keys.push(key);
            self.keys.len() - 1
        })
    }
}

/// Whether there is an aggregate, other than a window's own function.
pub fn has_aggregate(expr: &Expr) -> bool {
    match &expr.op {
        Op::Window(_) => expr.args[0].args.iter().chain(&expr.args[1..]).any(has_aggregate),
        _ => expr.is_aggregate() || expr.args.iter().any(has_aggregate),
    }
}

pub fn has_grouping_call(expr: &Expr) -> bool {
    expr.nodes().any(|node| matches!(node.as_call(), Some((GROUPING | GROUPING_ID, _))))
}

pub fn check_no_grouping_calls(exprs: &[Expr]) -> Result<()> {
    if exprs.iter().any(has_grouping_call) {
        return Err(Error::analysis(
            "UNSUPPORTED_GROUPING_EXPRESSION",
            "grouping() needs a rollup, a cube or grouping sets.",
        ));
    }
    Ok(())
}

/// An integer literal means a position in the select list, from DataFrames too.
pub fn as_ordinal(expression: &Expression) -> Option<i64> {
    match (&expression.expr_type, expression.as_phrase()) {
        (Some(ExprType::Literal(literal)), _) if let Some(LiteralType::Integer(position)) = literal.literal_type => {
            Some(position.into())
        }
        (_, Some(Phrase::Ordinal(position))) => Some(*position),
        _ => None,
    }
}

impl Resolver<'_> {
    pub(crate) fn group_by(&mut self, message: &Aggregate, input: Frame) -> Result<Frame> {
        let mut selection = Selection::new(input, vec![]);
        let written = &message.grouping_expressions;
        self.add_items(&mut selection, written)?;
        let key_count = selection.items.len();
        if message.group_type() == GroupType::Pivot {
            return self.pivot_frame(selection, required(&message.pivot)?, &message.aggregate_expressions);
        }
        self.add_items(&mut selection, &message.aggregate_expressions)?;
        let mut keys = selection.items[..key_count]
            .iter()
            .map(|item| selection.inline_aliases(&item.expr))
            .collect::<Result<Vec<_>>>()?;
        if written.len() == key_count {
            for (key, position) in
                keys.iter_mut().zip(written).filter_map(|(key, written)| Some((key, as_ordinal(written)?)))
            {
                *key = item_at(&selection, position)?;
            }
        }
        let mut grouping = Grouping::by(keys.clone());
        let ordinal = |at| vec![Expression::from(Phrase::Ordinal(at))];
        let sets = match message.group_type() {
            GroupType::Rollup => {
                Some(kindling_sql::expand_sets("ROLLUP", &(1..=key_count as i64).map(ordinal).collect_vec())?)
            }
            GroupType::Cube => {
                Some(kindling_sql::expand_sets("CUBE", &(1..=key_count as i64).map(ordinal).collect_vec())?)
            }
            GroupType::GroupingSets => Some(message.grouping_sets.iter().map(|set| set.grouping_set.clone()).collect()),
            _ => None,
        };
        if let Some(sets) = sets {
            self.add_sets(&mut grouping, &sets, &selection)?;
        }
        self.select(Selection { grouping: Some(grouping), ..selection })
    }

    pub(crate) fn sql_select(&mut self, select: &Select, input: Frame) -> Result<Frame> {
        let known_windows = self.named_windows.len();
        self.named_windows.extend(select.windows.iter().cloned());
        let mut selection = Selection::new(input, vec![]);
        // `GROUP BY window(…)` lets the select list say `window.start`.
        let keys = if let Some(GroupBy::Keys(keys)) = &select.group_by { &keys[..] } else { &[] };
        let is_time_window = |key: &&Expression| matches!(key.as_phrase(), Some(Phrase::Call(call)) if matches!(call.name.join(".").to_lowercase().as_str(), "window" | "session_window"));
        let windows = keys
            .iter()
            .filter(is_time_window)
            .map(|key| self.term(key, &Scope::of(&selection.input)).map(|term| (term.text.as_str().into(), term)));
        let windows = windows.collect::<Result<_>>()?;
        self.binding(windows, |resolver| resolver.add_items(&mut selection, &select.items))?;
        selection.grouping =
            select.group_by.as_ref().map(|group_by| self.sql_grouping(group_by, &selection)).transpose()?;
        if let Some(having) = &select.having {
            selection.having = Some(self.late_condition(having, &selection)?);
            if selection.having.as_ref().is_some_and(has_window) {
                return Err(crate::rows::window_in("HAVING"));
            }
        }
        selection.qualify =
            select.qualify.as_ref().map(|qualify| self.late_condition(qualify, &selection)).transpose()?;
        self.named_windows.truncate(known_windows);
        self.select(selection)
    }

    /// `HAVING` and `QUALIFY` may use the select list's aliases. An alias hides a column that is not a grouping key.
    fn late_condition(&mut self, condition: &Expression, selection: &Selection) -> Result<Expr> {
        let scope = Scope { aliases: &selection.items, ..Scope::of(&selection.input) };
        let term = self.term(condition, &scope)?;
        let Some(grouping) = &selection.grouping else {
            return self.condition(term, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN");
        };
        let hides = |item: &&crate::selection::Item| {
            item.aliased
                && selection
                    .input
                    .named(&item.name, self.conf)
                    .iter()
                    .any(|column| !grouping.keys.contains(&column.to_expr()))
        };
        let hiding = selection
            .items
            .iter()
            .filter(hides)
            .map(|item| Attribute { id: item.origin, ..Attribute::of(item.name.clone(), &item.expr) });
        let aliases = Frame::new(Plan::new(Operator::OneRow, vec![], hiding.collect_vec()));
        let term = match aliases.columns.is_empty() {
            true => term,
            false => self.term(
                condition,
                &Scope { frames: std::slice::from_ref(&aliases), ungrouped: Some(&selection.input), ..scope },
            )?,
        };
        self.condition(term, "DATATYPE_MISMATCH.FILTER_NOT_BOOLEAN")
    }

    fn sql_grouping(&mut self, group_by: &GroupBy, selection: &Selection) -> Result<Grouping> {
        match group_by {
            GroupBy::Keys(keys)
                if matches!(&keys[..], [only] if only.as_phrase() == Some(&Phrase::All))
                    && selection.input.named("all", self.conf).is_empty() =>
            {
                let items = selection
                    .items
                    .iter()
                    .map(|item| selection.inline_aliases(&item.expr))
                    .collect::<Result<Vec<_>>>()?;
                Ok(Grouping::by(items.into_iter().filter(|item| !has_aggregate(item) && !has_window(item))))
            }
            GroupBy::Keys(keys) => {
                Ok(Grouping::by(keys.iter().map(|key| self.grouping_key(key, selection)).collect::<Result<Vec<_>>>()?))
            }
            GroupBy::Sets(sets) => {
                let mut grouping = Grouping::default();
                self.add_sets(&mut grouping, sets, selection)?;
                Ok(grouping)
            }
        }
    }

    fn add_sets(&mut self, grouping: &mut Grouping, sets: &[Vec<Expression>], selection: &Selection) -> Result<()> {
        let mut positions = |set: &Vec<Expression>| {
            set.iter().map(|key| Ok(grouping.position(self.grouping_key(key, selection)?))).collect()
        };
        grouping.sets = Some(sets.iter().map(&mut positions).collect::<Result<_>>()?);
        if grouping.keys.len() > 63 {
            return Err(Error::analysis("GROUPING_SIZE_LIMIT_EXCEEDED", "Grouping sets can use at most 63 keys."));
        }
        Ok(())
    }

    fn grouping_key(&mut self, key: &Expression, selection: &Selection) -> Result<Expr> {
        if let Some(position) = as_ordinal(key) {
            return item_at(selection, position);
        }
        let key = if key.as_phrase() == Some(&Phrase::All) { &build::column(&["all".into()]) } else { key };
        selection
            .inline_aliases(&self.term(key, &Scope { aliases: &selection.items, ..Scope::of(&selection.input) })?.expr)
    }

    /// Adds the aggregation that `exprs` need, and rewrites them to read its output.
    pub(crate) fn aggregate(&mut self, mut plan: Plan, grouping: Grouping, exprs: &mut [Expr]) -> Result<Plan> {
        grouping.keys.iter().try_for_each(check_key)?;
        for (at, key) in grouping.keys.iter().enumerate() {
            if let Some(Attachment { column, source: Source::Session(time, end) }) =
                key.as_column().and_then(|id| self.attachments.get(&id)).cloned()
            {
                let others = [&grouping.keys[..at], &grouping.keys[at + 1..]].concat();
                plan = self.sessions(plan, column, &time, &end, Some(others))?;
            }
        }
        let mut keys = grouping.keys.clone();
        plan = self.attach(plan, &mut keys)?;
        let key_column = |key: &Expr| match &key.op {
            Op::Column(id, name) if grouping.sets.is_none() => {
                Attribute { id: *id, ..Attribute::of(name.clone(), key) }
            }
            Op::Column(_, name) => Attribute::fresh(name.clone(), key.data_type.clone(), true),
            _ => {
                Attribute::fresh("_groupingexpression", key.data_type.clone(), key.nullable || grouping.sets.is_some())
            }
        };
        let mut output = keys.iter().map(key_column).collect_vec();
        let set_id = grouping.sets.as_ref().map(|_| Attribute::fresh("spark_grouping_id", DataType::Long, false));
        let mut rewriter = Rewriter {
            keys: &grouping.keys,
            key_columns: &output,
            set_id: &set_id,
            ungrouped: plan.column_ids(),
            found: IndexMap::new(),
        };
        for expr in exprs {
            *expr = rewriter.rewrite(expr, true, self)?;
        }
        let (mut aggregates, results): (Vec<_>, Vec<_>) = rewriter.found.into_iter().unzip();
        if !aggregates.iter().map(|aggregate| matches!(aggregate.op, Op::Python(_))).all_equal() {
            return Err(Error::analysis(
                "INVALID_PANDAS_UDF_PLACEMENT",
                "One aggregation cannot mix Python and built-in aggregates.",
            ));
        }
        plan = self.attach(plan, &mut aggregates)?;
        if let (Some(sets), Some(set_id)) = (&grouping.sets, set_id) {
            output.push(set_id);
            plan = expand(plan, &keys, sets, &mut output);
            keys = output.iter().map(Attribute::to_expr).collect();
        }
        output.extend(results);
        Ok(Plan::new(Operator::Aggregate { keys, aggregates, mode: AggregateMode::Complete }, vec![plan], output))
    }
}

/// Equal, but for the order of a commutative operator's operands.
fn is_same(a: &Expr, b: &Expr) -> bool {
    let all_same = |others: &mut dyn Iterator<Item = &Expr>| a.args.iter().zip(others).all(|(a, b)| is_same(a, b));
    let commutes = matches!(a.as_call(), Some(("+" | "*" | "=" | "<=>" | "and" | "or" | "&" | "|" | "^", _)));
    (&a.op, &a.data_type, a.args.len()) == (&b.op, &b.data_type, b.args.len())
        && (all_same(&mut b.args.iter()) || commutes && all_same(&mut b.args.iter().rev()))
}

fn item_at(selection: &Selection, position: i64) -> Result<Expr> {
    let count = selection.items.len();
    let item = usize::try_from(position - 1).ok().and_then(|at| selection.items.get(at));
    let item = item.ok_or_else(|| {
        Error::analysis(
            "GROUP_BY_POS_OUT_OF_RANGE",
            format!("GROUP BY position {position} is not between 1 and {count}."),
        )
    })?;
    if has_aggregate(&item.expr) {
        return Err(Error::analysis(
            "GROUP_BY_POS_AGGREGATE",
            format!("GROUP BY {position} refers to the aggregate {}.", item.name),
        ));
    }
    selection.inline_aliases(&item.expr)
}

fn check_key(key: &Expr) -> Result<()> {
    if has_aggregate(key) {
        Err(Error::analysis("GROUP_BY_AGGREGATE", format!("Rows cannot be grouped by the aggregate {key}.")))
    } else if has_window(key) {
        Err(Error::analysis("MISSING_AGGREGATION", "Rows cannot be grouped by a window function; select it first."))
    } else if key.nodes().any(|node| matches!(node.op, Op::Generator(_))) {
        Err(crate::rows::misplaced_generator())
    } else if key.data_type.contains(&|part| *part == DataType::Variant) {
        Err(Error::analysis("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", "Rows cannot be grouped by a VARIANT."))
    } else {
        Ok(())
    }
}

/// Repeats each row for each grouping set, with the keys that the set lacks made null.
fn expand(plan: Plan, keys: &[Expr], sets: &[Vec<usize>], columns: &mut Vec<Attribute>) -> Plan {
    let absent = |set: &Vec<usize>| (0..keys.len()).fold(0, |bits, at| bits << 1 | i64::from(!set.contains(&at)));
    // A set that is listed twice gives its rows twice, so the copies need telling apart.
    let has_repeats = !sets.iter().map(absent).all_unique();
    columns.extend(has_repeats.then(|| Attribute::fresh("_gen_grouping_pos", DataType::Long, false)));
    let projection = |(position, set): (usize, &Vec<usize>)| {
        let keys =
            keys.iter().enumerate().map(|(at, key)| if set.contains(&at) { key.clone() } else { null(&key.data_type) });
        let marks = [Some(long(absent(set))), has_repeats.then(|| long(position as i64))];
        plan.output.iter().map(Attribute::to_expr).chain(keys).chain(marks.into_iter().flatten()).collect()
    };
    let projections = sets.iter().enumerate().map(projection).collect();
    plan.appending(Operator::Expand(projections), columns.iter().cloned())
}

struct Rewriter<'a> {
    keys: &'a [Expr],
    key_columns: &'a [Attribute],
    set_id: &'a Option<Attribute>,
    ungrouped: HashSet<ColumnId>,
    found: IndexMap<Expr, Attribute>,
}

impl Rewriter<'_> {
    fn rewrite(&mut self, expr: &Expr, is_whole_item: bool, resolver: &mut Resolver) -> Result<Expr> {
        // A constant that happens to equal a key is still a constant.
        if let Some(at) =
            self.keys.iter().position(|key| is_same(key, expr)).filter(|_| is_whole_item || !expr.is_foldable())
        {
            return Ok(self.key_columns[at].to_expr());
        }
        if expr.is_aggregate() {
            if expr.args.iter().any(has_aggregate) {
                return Err(Error::analysis(
                    "NESTED_AGGREGATE_FUNCTION",
                    "An aggregate cannot take another as its argument; aggregate in two steps.",
                ));
            }
            if expr.args.iter().any(has_window) {
                return Err(Error::analysis(
                    "_LEGACY_ERROR_TEMP_1031",
                    "An aggregate cannot take a window function as its argument; select it first.",
                ));
            }
            return Ok(self
                .found
                .entry(expr.clone())
                .or_insert_with(|| Attribute::of(expr.to_string(), expr))
                .to_expr());
        }
        match (&expr.op, self.set_id) {
            (Op::Column(id, name), _) if self.ungrouped.contains(id) => Err(match self.keys {
                [] => Error::analysis(
                    "MISSING_GROUP_BY",
                    format!("\"{name}\" is not aggregated, and the query has no GROUP BY."),
                ),
                _ => Error::analysis(
                    "MISSING_AGGREGATION",
                    format!("\"{name}\" is neither a grouping key nor aggregated. Group by it, or use any_value."),
                ),
            }),
            (Op::Column(id, _), _)
                if resolver
                    .correlation(*id)
                    .any(|id| self.ungrouped.contains(&id) && !self.key_columns.iter().any(|key| key.id == id)) =>
            {
                let message = "This subquery reads a column that is neither a grouping key nor aggregated.";
                Err(Error::analysis("SCALAR_SUBQUERY_IS_IN_GROUP_BY_OR_AGGREGATE_FUNCTION", message))
            }
            (Op::Call(name), Some(set_id)) if &**name == GROUPING => {
                let at = self.keys.iter().position(|key| *key == expr.args[0]);
                let at = at.ok_or_else(|| {
                    Error::analysis("GROUPING_COLUMN_MISMATCH", "grouping() takes one of the grouping keys.")
                })?;
                let formula = format!("CAST(shiftright(id, {}) & 1 AS TINYINT)", self.keys.len() - 1 - at);
                resolver.formula(&formula, &[("id", &set_id.to_expr())])
            }
            (Op::Call(name), Some(set_id)) if &**name == GROUPING_ID => {
                match expr.args.is_empty() || expr.args == self.keys {
                    true => Ok(set_id.to_expr()),
                    false => Err(Error::analysis(
                        "GROUPING_ID_COLUMN_MISMATCH",
                        "grouping_id() takes no arguments, or exactly the grouping keys.",
                    )),
                }
            }
            _ => self.rewrite_arguments(expr, resolver),
        }
    }

    fn rewrite_arguments(&mut self, expr: &Expr, resolver: &mut Resolver) -> Result<Expr> {
        let is_window = matches!(expr.op, Op::Window(_));
        let argument = |(at, arg)| {
            if is_window && at == 0 {
                self.rewrite_arguments(arg, resolver)
            } else {
                self.rewrite(arg, false, resolver)
            }
        };
        let args: Vec<_> = expr.args.iter().enumerate().map(argument).collect::<Result<_>>()?;
        // A rolled-up key can be null where its column could not.
        let became_nullable = args.iter().zip(&expr.args).any(|(new, old)| new.nullable && !old.nullable);
        let absorbs_nulls = match expr.as_call() {
            Some(("coalesce", _)) => args.iter().any(|arg| !arg.nullable),
            Some((name, _)) => matches!(name, "isnull" | "isnotnull" | "<=>"),
            None => is_window,
        };
        Ok(Expr::new(expr.op.clone(), args, expr.data_type.clone(), expr.nullable || became_nullable && !absorbs_nulls))
    }
}
