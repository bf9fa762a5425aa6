//! Turning rows into columns and back: pivot, unpivot and transpose.

use std::collections::HashSet;

use itertools::Itertools;
use kindling_connect::aggregate::Pivot;
use kindling_connect::syntax::UnpivotGroup;
use kindling_connect::{Expression, Unpivot, required};
use kindling_functions::{Attribute, Expr, Op, SortKey, SortOrder, coerce, common_type, tightest_type};
use kindling_plan::{LimitScope, Operator, Plan};
use kindling_types::{DataType, Error, Field, Result, Value};

use crate::Resolver;
use crate::expressions::string;
use crate::frame::{Column, Frame, attributes};
use crate::grouping::{Grouping, has_aggregate};
use crate::scope::Scope;
use crate::selection::{Item, Selection};

impl Resolver<'_> {
    fn limit_setting(&self, key: &str, default: usize) -> usize {
        self.conf.get(key).and_then(|limit| limit.parse().ok()).unwrap_or(default)
    }

    pub(crate) fn pivot_frame(&mut self, keys: Selection, pivot: &Pivot, aggregates: &[Expression]) -> Result<Frame> {
        let column = self.term(required(&pivot.col)?, &Scope::of(&keys.input))?.expr;
        let values = match &pivot.values[..] {
            [] => self.distinct_values(&column, &keys.input)?,
            given => given
                .iter()
                .map(|value| value.to_spark().map(|(value, data_type)| Expr::literal(value, data_type)))
                .collect::<Result<_>>()?,
        };
        let aggregates = aggregates
            .iter()
            .map(|aggregate| self.item(aggregate, &Scope::of(&keys.input)))
            .collect::<Result<Vec<_>>>()?;
        self.pivot(keys, &column, values.into_iter().map(|value| (value, None)).collect(), &aggregates)
    }

    pub(crate) fn distinct_values(&mut self, column: &Expr, input: &Frame) -> Result<Vec<Expr>> {
        let most = self.limit_setting("spark.sql.pivotMaxValues", 10_000);
        let values = self.project(input.clone(), vec![Item::computed("value", column.clone())])?;
        let keys = vec![SortKey { expr: values.columns[0].to_expr(), order: SortOrder::ASCENDING }];
        let plan = self.distinct(&values.columns.clone(), values)?.plan.then(Operator::Sort { keys, global: true });
        let rows = self.environment.collect(
            "pivot values",
            &plan.then(Operator::Limit { offset: 0, fetch: Some(most as u64 + 1), scope: LimitScope::Global }),
        )?;
        if rows.num_rows() > most {
            return Err(Error::analysis(
                "_LEGACY_ERROR_TEMP_1324",
                format!("The pivot column has more than {most} values; list those that you want."),
            ));
        }
        Ok((0..rows.num_rows())
            .map(|row| Expr::literal(Value::at(rows.column(0), row), column.data_type.clone()))
            .collect())
    }

    pub(crate) fn sql_pivot(
        &mut self,
        aggregates: &[Expression],
        column: &Expression,
        values: &[Expression],
        input: Frame,
    ) -> Result<Frame> {
        let scope = Scope::of(&input);
        let column = self.term(column, &scope)?.expr;
        let aggregates = aggregates.iter().map(|aggregate| self.item(aggregate, &scope)).collect::<Result<Vec<_>>>()?;
        let values = values
            .iter()
            .map(|value| self.item(value, &scope).map(|item| (item.expr, item.aliased.then(|| item.name.to_string()))));
        let values = values.collect::<Result<_>>()?;
        let used: HashSet<_> =
            aggregates.iter().map(|item| &item.expr).chain([&column]).flat_map(Expr::columns).collect();
        let keys = input.columns.iter().filter(|key| !used.contains(&key.attribute.id)).map(Item::passing).collect();
        self.pivot(Selection::new(input, keys), &column, values, &aggregates)
    }

    /// One filtered aggregate for each value, beside the selection's items as keys.
    pub(crate) fn pivot(
        &mut self,
        mut selection: Selection,
        column: &Expr,
        values: Vec<(Expr, Option<String>)>,
        aggregates: &[Item],
    ) -> Result<Frame> {
        if let Some(item) = aggregates.iter().find(|item| !has_aggregate(&item.expr)) {
            return Err(Error::analysis(
                "_LEGACY_ERROR_TEMP_1006",
                format!("A pivot needs aggregates, and {} is not one.", item.name),
            ));
        }
        if aggregates
            .iter()
            .flat_map(|item| item.expr.nodes())
            .any(|node| node.is_aggregate() && matches!(node.op, Op::Python(_)))
        {
            return Err(Error::analysis(
                "UNSUPPORTED_FEATURE.PANDAS_UDAF_IN_PIVOT",
                "A pivot cannot use a Python aggregate.",
            ));
        }
        selection.grouping = Some(Grouping::by(selection.items.iter().map(|item| item.expr.clone())));
        // With only these types, Spark leaves a cell that has no rows null, even for a count.
        let blanks_are_null =
            aggregates.iter().all(|item| item.expr.data_type.is_numeric() || item.expr.data_type == DataType::Boolean);
        for (value, label) in values {
            let text = coerce(value.clone(), &DataType::String, self.conf)?.constant(self.conf)?;
            let text =
                text.ok_or_else(|| Error::analysis("NON_LITERAL_PIVOT_VALUES", "A pivot's values must be constants."))?;
            let label = label.unwrap_or_else(|| text.as_str().unwrap_or("null").to_owned());
            let matches =
                self.call("<=>", [column.clone(), coerce(value, &column.data_type.as_nullable(), self.conf)?])?;
            for item in aggregates {
                let mut cell = item.expr.replace(&mut |node| self.filtered_aggregate(node, &matches))?;
                if blanks_are_null && !(matches!(&cell.op, Op::Aggregate(_)) && cell.nullable) {
                    cell = self.formula(
                        "CASE WHEN bool_or(matches) THEN cell END",
                        &[("matches", &matches), ("cell", &cell)],
                    )?;
                }
                selection.items.push(Item::computed(
                    if aggregates.len() == 1 { label.clone() } else { format!("{label}_{}", item.name) },
                    cell,
                ));
            }
        }
        self.select(selection)
    }

    fn filtered_aggregate(&self, node: &Expr, condition: &Expr) -> Result<Option<Expr>> {
        let mut filtered = node.clone();
        let Op::Aggregate(call) = &mut filtered.op else { return Ok(None) };
        let earlier = if call.filtered { filtered.args.pop() } else { None };
        call.filtered = true;
        filtered.args.extend(Expr::all(earlier.into_iter().chain([condition.clone()])));
        Ok(Some(filtered))
    }

    pub(crate) fn unpivot_frame(&mut self, message: &Unpivot, input: Frame) -> Result<Frame> {
        let mut listed = |expressions: &[Expression]| {
            let mut selection = Selection::new(input.clone(), vec![]);
            self.add_items(&mut selection, expressions).map(|()| selection.items)
        };
        let ids = listed(&message.ids)?;
        let values = match &message.values {
            Some(values) => listed(&values.values)?,
            None => input.items().into_iter().filter(|item| !ids.iter().any(|id| id.origin == item.origin)).collect(),
        };
        let groups = values.into_iter().map(|item| (item.name.to_string(), vec![item.expr])).collect();
        self.unpivot(
            input,
            ids,
            groups,
            &message.variable_column_name,
            std::slice::from_ref(&message.value_column_name),
        )
    }

    pub(crate) fn sql_unpivot(
        &mut self,
        groups: &[UnpivotGroup],
        label: &str,
        names: &[String],
        include_nulls: bool,
        input: Frame,
    ) -> Result<Frame> {
        let mut resolved = Vec::new();
        for group in groups {
            let terms = self.terms(&group.columns, &Scope::of(&input))?;
            let label = group
                .label
                .clone()
                .unwrap_or_else(|| terms.iter().map(|term| term.name.as_deref().unwrap_or(&term.text)).join("_"));
            resolved.push((label, terms.into_iter().map(|term| term.expr).collect_vec()));
        }
        let used: HashSet<_> = resolved.iter().flat_map(|(_, values)| values).flat_map(Expr::columns).collect();
        let ids =
            input.columns.iter().filter(|column| !used.contains(&column.attribute.id)).map(Item::passing).collect();
        let frame = self.unpivot(input, ids, resolved, label, names)?;
        let values = &frame.columns[frame.columns.len() - names.len()..];
        let present =
            values.iter().map(|value| self.call("isnotnull", [value.to_expr()])).collect::<Result<Vec<_>>>()?;
        Ok(match Expr::any(present).filter(|_| !include_nulls) {
            Some(condition) => frame.then(Operator::Filter(condition)),
            None => frame,
        })
    }

    pub(crate) fn unpivot(
        &mut self,
        input: Frame,
        ids: Vec<Item>,
        groups: Vec<(String, Vec<Expr>)>,
        label: &str,
        names: &[String],
    ) -> Result<Frame> {
        if groups.is_empty() {
            return Err(Error::analysis("UNPIVOT_REQUIRES_VALUE_COLUMNS", "There is no column to unpivot."));
        }
        if groups.iter().any(|(_, values)| values.len() != names.len()) {
            return Err(Error::analysis(
                "UNPIVOT_VALUE_SIZE_MISMATCH",
                format!("Each group to unpivot must have {} columns.", names.len()),
            ));
        }
        let mut columns = ids
            .iter()
            .map(|id| Column {
                origin: id.origin,
                metadata: id.metadata.clone(),
                ..Column::new(Attribute::of(id.name.clone(), &id.expr))
            })
            .collect_vec();
        columns.push(Column::new(Attribute::fresh(label, DataType::String, false)));
        for (at, name) in names.iter().enumerate() {
            let types = groups.iter().map(|(_, values)| values[at].data_type.clone()).unique().collect_vec();
            let mixes_text = types.contains(&DataType::String)
                && types.iter().any(|x| !matches!(x, DataType::String | DataType::Null));
            let data_type = common_type(&types, self.conf).filter(|_| !mixes_text).ok_or_else(|| {
                Error::analysis(
                    "UNPIVOT_VALUE_DATA_TYPE_MISMATCH",
                    format!("The columns to unpivot mix {}.", types.iter().map(DataType::sql).join(" and ")),
                )
            })?;
            columns.push(Column::new(Attribute::fresh(
                name.as_str(),
                data_type,
                groups.iter().any(|(_, values)| values[at].nullable),
            )));
        }
        let projection = |(label, values): (String, Vec<Expr>)| {
            let values = values
                .into_iter()
                .zip(&columns[ids.len() + 1..])
                .map(|(value, column)| coerce(value, column.data_type(), self.conf));
            ids.iter().map(|id| id.expr.clone()).chain([string(&label)]).map(Ok).chain(values).collect()
        };
        let projections: Vec<Vec<Expr>> = groups.into_iter().map(projection).collect::<Result<_>>()?;
        projections.iter().flatten().try_for_each(|expr| crate::rows::check_plain(expr, "Unpivot"))?;
        let plan = input.reaching(projections.iter().flatten());
        Ok(Frame::with_columns(
            Plan::new(Operator::Expand(projections), vec![plan], attributes(&columns)),
            columns,
            [input],
        ))
    }

    pub(crate) fn transpose(&mut self, index: &[Expression], input: Frame) -> Result<Frame> {
        let invalid = |message: &str| Error::analysis("TRANSPOSE_INVALID_INDEX_COLUMN", message);
        let index = match index {
            [] => {
                Item::passing(input.columns.first().ok_or_else(|| invalid("There is no column to use as the index."))?)
            }
            [index] => self.item(index, &Scope::of(&input))?,
            _ => return Err(invalid("There can be only one index column.")),
        };
        if index.expr.data_type.is_nested() {
            return Err(invalid("The index column cannot be an array, map or struct."));
        }
        let others = input.columns.iter().filter(|column| column.origin != index.origin).collect_vec();
        let data_type = others.iter().try_fold(DataType::Null, |common, column| {
            let message = format!(
                "Transposed columns need one type, and {} has none in common with {}.",
                column.data_type().sql(),
                common.sql()
            );
            tightest_type(&common, column.data_type(), self.conf)
                .ok_or_else(|| Error::analysis("TRANSPOSE_NO_LEAST_COMMON_TYPE", message))
        })?;
        let mut exprs = vec![coerce(index.expr.clone(), &DataType::String, self.conf)?];
        exprs.extend(
            others.iter().map(|column| coerce(column.to_expr(), &data_type, self.conf)).collect::<Result<Vec<_>>>()?,
        );
        let most = self.limit_setting("spark.sql.transposeMaxValues", 500);
        let plan = input.plan.clone().then(Operator::Filter(self.call("isnotnull", [index.expr.clone()])?));
        let plan = plan.then(Operator::Sort {
            keys: vec![SortKey { expr: index.expr, order: SortOrder::ASCENDING }],
            global: true,
        });
        let plan = plan.then(Operator::Limit { offset: 0, fetch: Some(most as u64 + 1), scope: LimitScope::Global });
        let batch = self
            .environment
            .collect("transpose", &plan.project(exprs.into_iter().map(|expr| (Attribute::of("value", &expr), expr))))?;
        if batch.num_rows() > most {
            return Err(Error::analysis(
                "TRANSPOSE_EXCEED_ROW_LIMIT",
                format!("At most {most} rows can be transposed."),
            ));
        }
        let cells = |at: usize| (0..batch.num_rows()).map(|row| Value::at(batch.column(at), row)).collect_vec();
        let headers =
            cells(0).into_iter().map(|name| Field::new(name.as_str().unwrap_or("null"), data_type.clone(), true));
        let fields = [Field::new("key", DataType::String, false)].into_iter().chain(headers).collect_vec();
        let rows = others
            .iter()
            .enumerate()
            .map(|(at, column)| [vec![Value::String(column.name().clone())], cells(at + 1)].concat())
            .collect_vec();
        Frame::from_rows(&fields, &rows)
    }
}
