//! Calls of Python functions: scalar, aggregate, map, grouped and table.

use std::sync::Arc;

use itertools::Itertools;
use kindling_connect::expression::ExprType;
use kindling_connect::subquery_expression::TableArgOptions;
use kindling_connect::syntax::{Phrase, Subquery};
use kindling_connect::{
    CoGroupMap, CommonInlineUserDefinedFunction, CommonInlineUserDefinedTableFunction, Expression, GroupMap,
    MapPartitions, Relation, common_inline_user_defined_function as udf,
    common_inline_user_defined_table_function as udtf, required,
};
use kindling_exec::python::{UdtfAnalysis, UdtfArgument, analyze_udtf};
use kindling_functions::{Expr, Op, PythonFunction, SortKey, SortOrder, coerce, common_type};
use kindling_plan::{ExchangeOrigin, Grouped, Operator, Partitioning, Plan};
use kindling_types::{DataType, Error, Result};

use crate::Resolver;
use crate::calls::{as_named, check_keyword, inside_aggregate};
use crate::expressions::{sort_order, structure, unnamed};
use crate::frame::{Column, Frame};
use crate::scope::Scope;
use crate::selection::{Item, Selection};
use crate::sources::struct_fields;
use crate::windows::as_columns;

/// PySpark's eval types that give one value for each row.
const SCALAR: [i32; 6] = [100, 101, 200, 204, 250, 251];
const SCALAR_ITERATORS: [i32; 2] = [204, 251];

fn python_function(message: &CommonInlineUserDefinedFunction) -> Result<(PythonFunction, DataType)> {
    let udf::Function::PythonUdf(udf) = required(&message.function)? else {
        return Err(Error::unsupported("Java and Scala functions"));
    };
    let function = PythonFunction {
        name: message.function_name.clone(),
        eval_type: udf.eval_type,
        command: udf.command.clone(),
        deterministic: message.deterministic,
        ..Default::default()
    };
    Ok((function, required(&udf.output_type)?.to_spark()?.without_char()))
}

/// In a Python function's column name, Spark writes a cast as `explain` does.
fn argument_text(term: &kindling_functions::Term) -> String {
    match term.text.strip_prefix("CAST(").and_then(|rest| rest.rsplit_once(" AS ")) {
        Some((value, _)) if matches!(term.expr.op, Op::Cast(_)) || term.expr.as_column().is_some() => {
            format!("cast({value} as {})", term.expr.data_type)
        }
        _ => term.text.clone(),
    }
}

/// How a table argument's rows are grouped, ordered and cut down.
#[derive(Default)]
struct Arrangement {
    single_partition: bool,
    partition_by: Vec<Expr>,
    order_by: Vec<SortKey>,
    select: Vec<Item>,
}

impl Resolver<'_> {
    pub(crate) fn python_call(
        &mut self,
        message: &CommonInlineUserDefinedFunction,
        arguments: &[Expression],
        scope: &Scope,
    ) -> Result<kindling_functions::Term> {
        let (mut function, data_type) = python_function(message)?;
        if !function.is_aggregate() && !SCALAR.contains(&function.eval_type) {
            return Err(Error::analysis(
                "",
                format!("{} maps whole batches or groups, so it cannot be used as a column.", function.name),
            ));
        }
        let (positional, named) = self
            .positional_and_named(arguments, &if function.is_aggregate() { inside_aggregate(scope) } else { *scope })?;
        let written = positional
            .iter()
            .map(argument_text)
            .chain(named.iter().map(|(key, term)| format!("{key} => {}", argument_text(term))));
        let text = format!("{}({})", function.name, written.format(", "));
        let (keywords, named): (Vec<_>, Vec<_>) = named.into_iter().unzip();
        if !keywords.is_empty() && SCALAR_ITERATORS.contains(&function.eval_type) {
            let message = format!("{} takes an iterator, so its arguments cannot be named.", function.name);
            return Err(Error::analysis("NAMED_PARAMETERS_NOT_SUPPORTED", message));
        }
        function.keywords = keywords;
        let args = positional.into_iter().chain(named).map(|term| term.expr).collect();
        Ok(unnamed(Expr::new(Op::Python(Arc::new(function)), args, data_type, true), text))
    }

    pub(crate) fn map_partitions(&mut self, message: &MapPartitions, input: Frame) -> Result<Frame> {
        let (function, schema) = python_function(required(&message.func)?)?;
        Ok(Frame::producing(Operator::MapPython(Arc::new(function)), vec![input.plan], &struct_fields(schema)?))
    }

    pub(crate) fn group_map(&mut self, message: &GroupMap, input: Frame) -> Result<Frame> {
        if message.transform_with_state_info.is_some() {
            return Err(Error::unsupported("transformWithState, which is for streams"));
        }
        let keys = self.exprs(&message.grouping_expressions, &Scope::of(&input))?;
        self.grouped(required(&message.func)?, vec![(input, keys)])
    }

    pub(crate) fn cogroup_map(&mut self, message: &CoGroupMap, left: Frame) -> Result<Frame> {
        let right = self.input(&message.other)?;
        let mut left_keys = self.exprs(&message.input_grouping_expressions, &Scope::of(&left))?;
        let mut right_keys = self.exprs(&message.other_grouping_expressions, &Scope::of(&right))?;
        if left_keys.len() != right_keys.len() {
            let message = format!(
                "requirement failed: Cogroup keys must have same size: {} != {}",
                left_keys.len(),
                right_keys.len()
            );
            return Err(Error::spark(kindling_types::Exception::IllegalArgument, "", message));
        }
        for (a, b) in left_keys.iter_mut().zip(&mut right_keys) {
            let common = common_type(&[a.data_type.clone(), b.data_type.clone()], self.conf);
            let common = common.ok_or_else(|| {
                Error::analysis("", format!("Cogroup keys cannot be {} and {}.", a.data_type.sql(), b.data_type.sql()))
            })?;
            (*a, *b) = (coerce(a.clone(), &common, self.conf)?, coerce(b.clone(), &common, self.conf)?);
        }
        self.grouped(required(&message.func)?, vec![(left, left_keys), (right, right_keys)])
    }

    fn grouped(&mut self, message: &CommonInlineUserDefinedFunction, inputs: Vec<(Frame, Vec<Expr>)>) -> Result<Frame> {
        let (function, schema) = python_function(message)?;
        let (mut plans, mut sides) = (Vec::new(), Vec::new());
        for (input, mut keys) in inputs {
            keys.iter().try_for_each(|key| crate::rows::check_plain(key, "A grouping key"))?;
            let plan = self.attach(input.reaching(&keys), &mut keys)?;
            plans.push(as_columns(plan, &mut keys, "_key"));
            sides.push(Grouped { keys, values: input.columns.iter().map(Column::to_expr).collect() });
        }
        Ok(Frame::producing(
            Operator::GroupedPython { function: Arc::new(function), sides },
            plans,
            &struct_fields(schema)?,
        ))
    }

    pub(crate) fn python_table(
        &mut self,
        message: &CommonInlineUserDefinedTableFunction,
        arguments: &[Expression],
    ) -> Result<Frame> {
        let udtf::Function::PythonUdtf(udtf) = required(&message.function)?;
        let mut function = PythonFunction {
            name: message.function_name.clone(),
            eval_type: udtf.eval_type,
            command: udtf.command.clone(),
            deterministic: message.deterministic,
            ..Default::default()
        };
        let (mut args, mut described, mut table) = (Vec::new(), Vec::new(), None);
        for argument in arguments {
            let (keyword, value) =
                as_named(argument).map_or((None, argument), |(key, value)| (Some(key.to_owned()), value));
            check_keyword(keyword.as_deref(), &function.keywords)?;
            function.keywords.extend(keyword.clone());
            let table_argument = self.table_argument(value)?;
            let is_table = table_argument.is_some();
            let arg = match table_argument {
                Some(_) if table.is_some() => {
                    return Err(Error::analysis(
                        "TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS",
                        "A table function takes at most one table.",
                    ));
                }
                Some(found) => {
                    function.table_arguments.push(args.len());
                    structure(table.insert(found).0.items().into_iter().map(|item| (item.name, item.expr)))
                }
                None => self.standalone(value)?,
            };
            let constant = if is_table { None } else { arg.constant(self.conf)? };
            described.push(UdtfArgument { data_type: arg.data_type.clone(), constant, is_table, keyword });
            args.push(arg);
        }
        let schema = match &udtf.return_type {
            Some(schema) => schema.to_spark()?,
            None => {
                let python = self.environment.python().ok_or_else(|| Error::unsupported("analyze without Python"))?;
                let analysis = analyze_udtf(python, &function, &described, self.conf)?;
                if let Some((frame, arrangement)) = &mut table {
                    self.arrange_as_analyzed(&analysis, frame, arrangement)?;
                }
                function.analysis = Some(analysis.pickled);
                analysis.schema
            }
        };
        let input = match table {
            Some((frame, arrangement)) => {
                let (frame, row) = self.arranged(frame, arrangement, &mut function)?;
                args[function.table_arguments[0]] = row;
                frame
            }
            None => Frame::one_row(),
        };
        let width = input.columns.len();
        let generated = self.generated(
            Expr::new(Op::Python(Arc::new(function)), args, schema.without_char(), true),
            false,
            &[],
            input,
        )?;
        if width == 0 {
            return Ok(generated);
        }
        Ok(Frame::new(generated.plan.clone().select(generated.plan.output[width..].iter().cloned())))
    }

    fn table_argument(&mut self, argument: &Expression) -> Result<Option<(Frame, Arrangement)>> {
        let mut resolve = |query: &Relation, options: &TableArgOptions| {
            let frame = self.relation(query)?;
            let scope = Scope::of(&frame);
            let order_by = options
                .order_spec
                .iter()
                .map(|key| Ok(SortKey { expr: self.child(&key.child, &scope)?.expr, order: sort_order(key) }));
            let order_by = order_by.collect::<Result<_>>()?;
            let partition_by = self.exprs(&options.partition_spec, &scope)?;
            Ok(Some((
                frame,
                Arrangement {
                    single_partition: options.with_single_partition(),
                    partition_by,
                    order_by,
                    select: vec![],
                },
            )))
        };
        match (argument.as_phrase(), &argument.expr_type) {
            (Some(Phrase::Subquery(Subquery::Table(options), query)), _) => resolve(query, options),
            (_, Some(ExprType::SubqueryExpression(subquery))) => match self.referenced(subquery)? {
                (Subquery::Table(options), query) => {
                    self.table_argument(&Phrase::Subquery(Subquery::Table(options), (*query).clone()).into())
                }
                _ => Ok(None),
            },
            _ => Ok(None),
        }
    }

    fn arrange_as_analyzed(
        &mut self,
        analysis: &UdtfAnalysis,
        table: &Frame,
        arrangement: &mut Arrangement,
    ) -> Result<()> {
        let asks = analysis.single_partition || !analysis.partition_by.is_empty();
        if asks && (arrangement.single_partition || !arrangement.partition_by.is_empty()) {
            let message = "Both the call and the function's analyze method say how to partition the table.";
            return Err(Error::analysis("TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL", message));
        }
        let mut item = |sql: &str| self.item(&kindling_sql::parse_expression(sql)?, &Scope::of(table));
        arrangement.single_partition |= analysis.single_partition;
        for sql in &analysis.partition_by {
            arrangement.partition_by.push(item(sql)?.expr);
        }
        for (sql, order) in &analysis.order_by {
            arrangement.order_by.push(SortKey { expr: item(sql)?.expr, order: *order });
        }
        for (sql, alias) in &analysis.select {
            let selected = item(sql)?;
            arrangement.select.push(Item::computed(alias.as_deref().map_or(selected.name, Into::into), selected.expr));
        }
        Ok(())
    }

    /// The table, partitioned and sorted, and the struct that the function gets for each of its rows.
    fn arranged(
        &mut self,
        table: Frame,
        mut arrangement: Arrangement,
        function: &mut PythonFunction,
    ) -> Result<(Frame, Expr)> {
        let mut plan: Plan = as_columns(table.plan.clone(), &mut arrangement.partition_by, "partition_by_");
        let keys = &arrangement.partition_by;
        if arrangement.single_partition || !keys.is_empty() {
            let partitioning = if keys.is_empty() {
                Partitioning::Single
            } else {
                Partitioning::Hash(keys.clone(), self.conf.shuffle_partitions)
            };
            plan = plan.then(Operator::Exchange { partitioning, origin: ExchangeOrigin::RepartitionByColumn });
        }
        let order = keys
            .iter()
            .map(|key| SortKey { expr: key.clone(), order: SortOrder::ASCENDING })
            .chain(arrangement.order_by)
            .collect_vec();
        if !order.is_empty() {
            plan = plan.then(Operator::Sort { keys: order, global: false });
        }
        let shown = if arrangement.select.is_empty() { table.items() } else { arrangement.select };
        function.partition_fields = (shown.len()..shown.len() + keys.len()).collect();
        let appended = keys.iter().enumerate().map(|(at, key)| (format!("partition_by_{at}").into(), key.clone()));
        let row = structure(shown.into_iter().map(|item| (item.name, item.expr)).chain(appended));
        let frame = self.select(Selection::new(Frame::new(plan), vec![Item::computed("c", row)]))?;
        let row = frame.columns[0].to_expr();
        Ok((frame, row))
    }
}
