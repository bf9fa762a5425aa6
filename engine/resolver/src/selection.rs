//! A select list becomes operators in Spark's order: aggregation, `HAVING`, generators, windows, then the projection.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use kindling_connect::expression::ExprType;
use kindling_connect::{Expression, required};
use kindling_functions::{Attribute, ColumnId, Expr, Op, Term};
use kindling_plan::{Operator, Plan};
use kindling_types::{DataType, Error, Result, parse_identifier};

use crate::frame::{Column, Frame};
use crate::grouping::{Grouping, has_aggregate};
use crate::scope::Scope;
use crate::windows::{extended, has_window};
use crate::{MAX_COLUMNS, Resolver};

/// One output column of a select list.
#[derive(Clone)]
pub struct Item {
    pub name: Arc<str>,
    pub expr: Expr,
    /// Whether the user gave the name, so that later items can use it.
    pub aliased: bool,
    pub origin: ColumnId,
    pub metadata: Option<Arc<str>>,
    /// Set if the item passes a column on.
    pub qualifier: Option<Rc<[String]>>,
}

#[derive(Clone)]
pub struct Selection {
    pub input: Frame,
    pub items: Vec<Item>,
    /// Each generator with the columns that it yields, which `items` read.
    pub generators: Vec<(Expr, Vec<Attribute>)>,
    pub grouping: Option<Grouping>,
    pub having: Option<Expr>,
    pub qualify: Option<Expr>,
}

impl Item {
    pub fn computed(name: impl Into<Arc<str>>, expr: Expr) -> Item {
        Item { name: name.into(), expr, aliased: false, origin: ColumnId::fresh(), metadata: None, qualifier: None }
    }

    pub fn passing(column: &Column) -> Item {
        let (metadata, qualifier) = (column.metadata.clone(), Some(column.qualifier.clone()));
        Item {
            name: column.name().clone(),
            expr: column.to_expr(),
            aliased: false,
            origin: column.origin,
            metadata,
            qualifier,
        }
    }

    /// The same values as a new column.
    pub fn renaming(column: &Column, name: &str) -> Item {
        Item { metadata: column.metadata.clone(), ..Item::computed(name, column.to_expr()) }
    }

    pub fn named(term: Term, column: Option<Column>) -> Item {
        let name = term.name.unwrap_or_else(|| term.text.into());
        match column {
            Some(column) => Item { name, ..Item::passing(&column) },
            None => Item::computed(name, term.expr),
        }
    }

    pub fn into_term(self) -> Term {
        Term { expr: self.expr, text: self.name.to_string(), name: Some(self.name) }
    }
}

impl Selection {
    pub fn new(input: Frame, items: Vec<Item>) -> Selection {
        Selection { input, items, generators: vec![], grouping: None, having: None, qualify: None }
    }

    /// Replaces each reference to an earlier item by that item's expression.
    pub fn inline_aliases(&self, expr: &Expr) -> Result<Expr> {
        expr.replace(&mut |node| {
            let item = node.as_column().and_then(|id| self.items.iter().find(|item| item.aliased && item.origin == id));
            item.map(|item| self.inline_aliases(&item.expr)).transpose()
        })
    }
}

impl Resolver<'_> {
    pub(crate) fn project(&mut self, input: Frame, items: Vec<Item>) -> Result<Frame> {
        self.select(Selection::new(input, items))
    }

    /// Resolves a select list and adds it to the selection.
    pub(crate) fn add_items(&mut self, selection: &mut Selection, expressions: &[Expression]) -> Result<()> {
        for expression in expressions {
            let parsed;
            let expression = match &expression.expr_type {
                Some(ExprType::ExpressionString(text)) => {
                    parsed = kindling_sql::parse_expression(&text.expression)?;
                    &parsed
                }
                _ => expression,
            };
            let scope = Scope { aliases: &selection.items, ..Scope::of(&selection.input) };
            if let Some(items) = self.star(expression, &scope)? {
                selection.items.extend(items);
                continue;
            }
            let item = self.item(expression, &scope)?;
            let names = match &expression.expr_type {
                Some(ExprType::Alias(alias)) => &alias.name[..],
                _ => &[],
            };
            add_item(selection, item, names)?;
        }
        Ok(())
    }

    pub(crate) fn item(&mut self, expression: &Expression, scope: &Scope) -> Result<Item> {
        Ok(match required(&expression.expr_type)? {
            ExprType::ExpressionString(text) => self.item(&kindling_sql::parse_expression(&text.expression)?, scope)?,
            ExprType::UnresolvedAttribute(name) => {
                let (term, column) =
                    self.attribute(&parse_identifier(&name.unparsed_identifier)?, name.plan_id, scope)?;
                Item::named(term, column)
            }
            ExprType::Alias(alias) => {
                let inner = self.item(required(&alias.expr)?, scope)?;
                let metadata =
                    alias.metadata.as_deref().map_or(inner.metadata, |json| (json != "{}").then(|| json.into()));
                Item { aliased: true, metadata, ..Item::computed(alias.name.join(", "), inner.expr) }
            }
            kind => {
                let term = self.term(expression, scope)?;
                // A cast keeps the name of a column or alias that it is applied to directly.
                let kept = match kind {
                    ExprType::Cast(cast) if cast.expr.as_deref().is_some_and(is_name) => {
                        Some(self.item(required(&cast.expr)?, scope)?)
                            .filter(|inner| inner.aliased || inner.expr.as_column().is_some())
                    }
                    _ => None,
                };
                Item::computed(kept.map_or_else(|| term.text.into(), |inner| inner.name), term.expr)
            }
        })
    }

    pub(crate) fn select(&mut self, selection: Selection) -> Result<Frame> {
        let Selection { input, items, generators, .. } = &selection;
        if items.len() > MAX_COLUMNS {
            return Err(Error::Limit(format!("A DataFrame can have at most {MAX_COLUMNS} columns.")));
        }
        let extras =
            generators.iter().map(|(generator, _)| generator).chain(&selection.having).chain(&selection.qualify);
        let mut exprs = items.iter().map(|item| &item.expr).chain(extras).cloned().collect_vec();
        let keys = selection.grouping.iter().flat_map(|grouping| &grouping.keys);
        let mut plan = input.reaching(exprs.iter().chain(keys));
        exprs.iter().try_for_each(check_placement)?;
        let aggregated = selection.grouping.is_some() || exprs.iter().any(has_aggregate);
        plan = self.lateral_aliases(plan, &selection, &mut exprs, aggregated)?;
        if aggregated {
            plan = self.aggregate(plan, selection.grouping.clone().unwrap_or_default(), &mut exprs)?;
        }
        crate::grouping::check_no_grouping_calls(&exprs)?;
        if selection.having.is_some() {
            let having = exprs.remove(items.len() + generators.len());
            plan = self.filtered(plan, having)?;
        }
        let generators_at = items.len()..items.len() + generators.len();
        if exprs[generators_at.clone()].iter().any(has_window) {
            plan = self.compute_windows(plan, &mut exprs)?;
        }
        for (generator, (_, columns)) in exprs.drain(generators_at).zip(generators).collect_vec() {
            plan = self.generate(plan, generator, false, columns.clone())?;
        }
        plan = self.compute_windows(plan, &mut exprs)?;
        if let Some(qualify) = exprs.drain(items.len()..).next() {
            plan = self.filtered(plan, qualify)?;
        }
        plan = self.attach(plan, &mut exprs)?;

        let columns = items.iter().zip(&exprs).map(|(item, expr)| self.output_column(item, expr)).collect_vec();
        let plan = Plan::new(Operator::Project(exprs), vec![plan], crate::frame::attributes(&columns));
        let mut frame = Frame::with_columns(plan, columns, [input.clone()]);
        if aggregated {
            frame.aggregation = Some(Rc::new(selection));
        } else {
            (frame.hidden, frame.transparent) = (input.hidden.clone(), true);
        }
        Ok(frame)
    }

    fn output_column(&self, item: &Item, expr: &Expr) -> Column {
        let passed = expr.as_column().filter(|id| item.qualifier.is_some() && !self.attachments.contains_key(id));
        let id = passed.unwrap_or_else(ColumnId::fresh);
        let attribute =
            Attribute { id, name: item.name.clone(), data_type: expr.data_type.clone(), nullable: expr.nullable };
        Column {
            attribute,
            metadata: item.metadata.clone(),
            origin: item.origin,
            qualifier: item.qualifier.clone().unwrap_or_default(),
        }
    }

    /// Computes an alias that later items read just once, where it can; otherwise they get its expression.
    fn lateral_aliases(
        &mut self,
        mut plan: Plan,
        selection: &Selection,
        exprs: &mut [Expr],
        aggregated: bool,
    ) -> Result<Plan> {
        let aliases: HashMap<_, _> = selection
            .items
            .iter()
            .enumerate()
            .filter(|(_, item)| item.aliased)
            .map(|(at, item)| (item.origin, at))
            .collect();
        let read = exprs
            .iter()
            .flat_map(Expr::columns)
            .filter_map(|id| aliases.get(&id).copied())
            .sorted()
            .dedup()
            .collect_vec();
        if read.is_empty() {
            return Ok(plan);
        }
        if aggregated || !selection.generators.is_empty() || read.iter().any(|at| has_window(&exprs[*at])) {
            for expr in exprs {
                *expr = selection.inline_aliases(expr)?;
            }
            return Ok(plan);
        }
        for at in read {
            let item = &selection.items[at];
            plan = self.attach(plan, &mut exprs[at..=at])?;
            let column = Attribute { id: item.origin, ..Attribute::of(item.name.clone(), &item.expr) };
            let value = std::mem::replace(&mut exprs[at], column.to_expr());
            plan = extended(plan, vec![(column, value)]);
        }
        Ok(plan)
    }

    pub(crate) fn filtered(&mut self, plan: Plan, condition: Expr) -> Result<Plan> {
        let mut condition = [condition];
        let plan = self.attach(plan, &mut condition)?;
        let [condition] = condition;
        Ok(plan.then(Operator::Filter(condition)))
    }

    pub(crate) fn generate(
        &mut self,
        plan: Plan,
        mut generator: Expr,
        outer: bool,
        columns: Vec<Attribute>,
    ) -> Result<Plan> {
        let plan = self.attach(plan, &mut generator.args)?;
        let outer = outer || generator.is_outer_generator();
        Ok(plan.appending(Operator::Generate { generator, outer }, columns))
    }
}

/// Adds an item, or the columns of a generator. `names` are its aliases.
pub fn add_item(selection: &mut Selection, item: Item, names: &[String]) -> Result<()> {
    if !matches!(item.expr.op, Op::Generator(_)) {
        if names.len() > 1 {
            return Err(Error::analysis(
                "MULTI_ALIAS_WITHOUT_GENERATOR",
                "Only a generator such as explode can have several names.",
            ));
        }
        selection.items.push(item);
        return Ok(());
    }
    let columns = generated_columns(&item.expr, names, false)?;
    selection.items.extend(columns.iter().map(|column| Item {
        aliased: true,
        origin: ColumnId::fresh(),
        ..Item::passing(&Column::new(column.clone()))
    }));
    selection.generators.push((item.expr, columns));
    Ok(())
}

pub fn generated_columns(generator: &Expr, names: &[String], outer: bool) -> Result<Vec<Attribute>> {
    let DataType::Struct(fields) = &generator.data_type else {
        return Err(Error::internal("a generator that yields no struct"));
    };
    if !names.is_empty() && names.len() != fields.len() {
        let message = format!("The generator yields {} columns, but {} names are given.", fields.len(), names.len());
        return Err(Error::analysis("UDTF_ALIAS_NUMBER_MISMATCH", message));
    }
    let outer = outer || generator.is_outer_generator();
    let column = |(at, field): (usize, &kindling_types::Field)| {
        Attribute::fresh(
            names.get(at).map_or(&*field.name, String::as_str),
            field.data_type.clone(),
            field.nullable || outer,
        )
    };
    Ok(fields.iter().enumerate().map(column).collect())
}

fn is_name(expression: &Expression) -> bool {
    matches!(expression.expr_type, Some(ExprType::UnresolvedAttribute(_) | ExprType::Alias(_)))
}

/// Generators stand only at the top of an item, and window functions only under `OVER`.
fn check_placement(expr: &Expr) -> Result<()> {
    let bare = |function: &Expr| match &function.op {
        Op::WindowFunction { name, .. } => Err(Error::analysis(
            "WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE",
            format!("The window function {name} needs an OVER clause."),
        )),
        _ => Ok(()),
    };
    bare(expr)?;
    for node in expr.nodes() {
        for (position, arg) in node.args.iter().enumerate() {
            if let Op::Generator(name) = &arg.op {
                let message = format!("The generator {name} cannot be part of an expression; select it first.");
                return Err(Error::analysis("UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS", message));
            }
            if position > 0 || !matches!(node.op, Op::Window(_)) {
                bare(arg)?;
            }
        }
    }
    Ok(())
}
