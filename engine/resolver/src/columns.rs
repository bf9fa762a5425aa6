//! Adding, renaming, dropping and converting columns.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use kindling_connect::expression::{Alias, ExprType};
use kindling_connect::{Drop, Relation, WithColumnsRenamed, required};
use kindling_functions::{ColumnId, Expr, coerce, store_assign};
use kindling_plan::{Operator, Plan};
use kindling_types::{DataType, Error, Field, Result, parse_identifier};

use crate::Resolver;
use crate::expressions::{fields_of, null, structure};
use crate::frame::{Column, Frame};
use crate::scope::{Scope, frames_with_id};
use crate::selection::{Item, Selection, add_item};
use crate::sources::struct_fields;

impl Frame {
    pub(crate) fn items(&self) -> Vec<Item> {
        self.columns.iter().map(Item::passing).collect()
    }
}

impl Resolver<'_> {
    fn folded(&self, name: &str) -> String {
        if self.conf.case_sensitive { name.to_owned() } else { name.to_lowercase() }
    }

    pub(crate) fn with_columns(&mut self, aliases: &[Alias], input: Frame) -> Result<Frame> {
        if let Some(name) = aliases.iter().map(|alias| self.folded(&alias.name.join("."))).duplicates().next() {
            return Err(Error::analysis("COLUMN_ALREADY_EXISTS", format!("The column `{name}` is given twice.")));
        }
        let mut made = Selection::new(input, vec![]);
        for alias in aliases {
            let inner = self.item(required(&alias.expr)?, &Scope { aliases: &made.items, ..Scope::of(&made.input) })?;
            let metadata = alias.metadata.as_deref().filter(|json| *json != "{}").map(Into::into);
            let item = Item { aliased: true, metadata, ..Item::computed(alias.name.join("."), inner.expr) };
            add_item(&mut made, item, &alias.name)?;
        }
        let (mut replacements, mut added) = (HashMap::new(), Vec::new());
        for item in std::mem::take(&mut made.items) {
            match &made.input.named(&item.name, self.conf)[..] {
                [] => added.push(item),
                replaced => replacements.extend(replaced.iter().map(|column| (column.origin, item.clone()))),
            }
        }
        let kept = made
            .input
            .columns
            .iter()
            .map(|column| replacements.get(&column.origin).cloned().unwrap_or_else(|| Item::passing(column)));
        made.items = kept.chain(added).collect();
        self.select(made)
    }

    pub(crate) fn rename(&mut self, message: &WithColumnsRenamed, input: Frame) -> Result<Frame> {
        let item = |column: &Column| {
            let mut name = None;
            for rename in &message.renames {
                if self.conf.same_name(name.unwrap_or(&**column.name()), &rename.col_name) {
                    name = Some(&rename.new_col_name);
                }
            }
            name.map_or_else(|| Item::passing(column), |name| Item::renaming(column, name))
        };
        let items = input.columns.iter().map(item).collect();
        self.project(input, items)
    }

    pub fn to_df(&mut self, names: &[String], input: Frame) -> Result<Frame> {
        if names.len() != input.columns.len() {
            let message = format!("There are {} columns, but {} names.", input.columns.len(), names.len());
            return Err(Error::analysis("ASSIGNMENT_ARITY_MISMATCH", message));
        }
        let items = input.columns.iter().zip(names).map(|(column, name)| Item::renaming(column, name)).collect();
        self.project(input, items)
    }

    pub(crate) fn drop(&mut self, message: &Drop, input: Frame) -> Result<Frame> {
        let mut dropped: HashSet<_> = message
            .column_names
            .iter()
            .flat_map(|name| input.named(name, self.conf))
            .map(|column| column.origin)
            .collect();
        for column in &message.columns {
            let Some(ExprType::UnresolvedAttribute(name)) = &column.expr_type else { continue };
            let is_ancestor = name.plan_id.is_some_and(|plan_id| frames_with_id(&input, plan_id).next().is_some());
            match self.attribute(&parse_identifier(&name.unparsed_identifier)?, name.plan_id, &Scope::of(&input)) {
                Ok((_, column)) => dropped.extend(column.map(|column| column.origin)),
                // Dropping a column that is not there does nothing.
                Err(error)
                    if error.condition().is_some_and(|x| {
                        x.starts_with("UNRESOLVED_COLUMN") || is_ancestor && x.starts_with("CANNOT_RESOLVE")
                    }) => {}
                Err(error) => return Err(error),
            }
        }
        let items = input.items().into_iter().filter(|item| !dropped.contains(&item.origin)).collect();
        self.project(input, items)
    }

    /// Casts columns by position, keeping their names.
    pub(crate) fn widened(&mut self, input: Frame, types: &[DataType]) -> Result<Frame> {
        if input.columns.iter().zip(types).all(|(column, wanted)| {
            column.data_type().to_arrow() == wanted.to_arrow()
                && column.data_type().as_nullable() == wanted.as_nullable()
        }) {
            return Ok(input);
        }
        let item = |(column, wanted): (&Column, &DataType)| match column.data_type() == wanted {
            true => Ok(Item::passing(column)),
            false => Ok(Item::computed(column.name().clone(), coerce(column.to_expr(), wanted, self.conf)?)),
        };
        let items = input.columns.iter().zip(types).map(item).collect::<Result<_>>()?;
        self.project(input, items)
    }

    /// Gives each column a new name and value; for the session's inserts.
    pub fn computing(&mut self, input: Frame, columns: Vec<(Field, Expr)>) -> Result<Frame> {
        let items = columns
            .into_iter()
            .map(|(field, expr)| Item { metadata: field.metadata, ..Item::computed(field.name, expr) })
            .collect();
        self.project(input, items)
    }

    pub(crate) fn reconcile(&mut self, schema: &DataType, input: Frame) -> Result<Frame> {
        let given = input.columns.iter().map(|column| (column.name().clone(), column.to_expr())).collect_vec();
        let fields = struct_fields(schema.clone())?;
        let values = fields.iter().map(|field| self.reconciled(&given, field)).collect::<Result<Vec<_>>>()?;
        let inherit = |field: Field| {
            let metadata =
                field.metadata.clone().or_else(|| input.named(&field.name, self.conf).first()?.metadata.clone());
            Field { metadata, ..field }
        };
        let columns = fields.into_iter().map(inherit).zip(values).collect();
        self.computing(input, columns)
    }

    fn reconciled(&self, given: &[(std::sync::Arc<str>, Expr)], field: &Field) -> Result<Expr> {
        let name = &field.name;
        let found = given.iter().filter(|(known, _)| self.conf.same_name(known, name)).at_most_one();
        let value = match found
            .map_err(|_| Error::analysis("AMBIGUOUS_COLUMN_OR_FIELD", format!("Several columns are named `{name}`.")))?
        {
            Some((_, value)) if value.nullable && !field.nullable => {
                return Err(Error::analysis(
                    "NULLABLE_COLUMN_OR_FIELD",
                    format!("`{name}` can be null, but the schema says that it cannot."),
                ));
            }
            Some((_, value)) => value,
            None if field.nullable => return Ok(null(&field.data_type.without_char())),
            None => {
                return Err(Error::analysis(
                    "UNRESOLVED_COLUMN.WITH_SUGGESTION",
                    format!("There is no column `{name}`."),
                ));
            }
        };
        if let (DataType::Struct(declared), DataType::Struct(wanted)) = (&value.data_type, &field.data_type) {
            let as_declared =
                |((name, expr), field): ((_, Expr), &Field)| (name, Expr { nullable: field.nullable, ..expr });
            let parts = fields_of(value).into_iter().zip(&**declared).map(as_declared).collect_vec();
            let made = wanted
                .iter()
                .map(|part| Ok((part.name.clone(), self.reconciled(&parts, part)?)))
                .collect::<Result<Vec<_>>>()?;
            return self.unless_null(value, structure(made));
        }
        store_assign(value.clone(), field, self.conf).map_err(|_| {
            let message =
                format!("`{name}` is {}, which cannot be stored as {}.", value.data_type.sql(), field.data_type.sql());
            Error::analysis("INVALID_COLUMN_OR_FIELD_DATA_TYPE", message)
        })
    }

    /// `made`, or null where `source` is.
    pub(crate) fn unless_null(&self, source: &Expr, made: Expr) -> Result<Expr> {
        if source.nullable {
            self.call("when", [self.call("isnull", [source.clone()])?, null(&made.data_type), made])
        } else {
            Ok(made)
        }
    }

    pub(crate) fn zip(&mut self, left: Frame, right: &Relation) -> Result<Frame> {
        let right = self.relation(right)?;
        let (base, other) = (below_projections(&left.plan), below_projections(&right.plan));
        if base.fingerprint() != other.fingerprint() {
            return Err(Error::analysis(
                "ZIP_PLANS_NOT_MERGEABLE",
                "zip needs two DataFrames that only select from the same one.",
            ));
        }
        let twins = other
            .output
            .iter()
            .map(|column| column.id)
            .zip(base.output.iter().map(|column| column.to_expr()))
            .collect();
        let values = [values_over(&left.plan, &HashMap::new())?, values_over(&right.plan, &twins)?].concat();
        let columns = left
            .columns
            .iter()
            .chain(&*right.columns)
            .map(|column| {
                column
                    .with_attribute(kindling_functions::Attribute { id: ColumnId::fresh(), ..column.attribute.clone() })
            })
            .collect_vec();
        let plan = base.clone().project(crate::frame::attributes(&columns).into_iter().zip(values));
        Ok(Frame::with_columns(plan, columns, [left, right]))
    }
}

fn below_projections(mut plan: &Plan) -> &Plan {
    while matches!(plan.op, Operator::Project(_) | Operator::Alias(_)) {
        plan = &plan.inputs[0];
    }
    plan
}

/// A plan's columns as expressions over what lies below its projections, with `twins` put for those columns.
fn values_over(plan: &Plan, twins: &HashMap<ColumnId, Expr>) -> Result<Vec<Expr>> {
    match &plan.op {
        Operator::Alias(_) => values_over(&plan.inputs[0], twins),
        Operator::Project(exprs) => {
            let input = &plan.inputs[0];
            let values: HashMap<_, _> =
                input.output.iter().map(|column| column.id).zip(values_over(input, twins)?).collect();
            exprs
                .iter()
                .map(|expr| expr.replace(&mut |node| Ok(node.as_column().and_then(|id| values.get(&id).cloned()))))
                .collect()
        }
        _ => Ok(plan
            .output
            .iter()
            .map(|column| twins.get(&column.id).cloned().unwrap_or_else(|| column.to_expr()))
            .collect()),
    }
}
