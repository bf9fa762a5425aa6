//! Adding rows to a table: `INSERT`, `insertInto`, and `saveAsTable` in append mode.

use itertools::Itertools;
use kindling_connect::expression::ExprType;
use kindling_connect::syntax::Clause;
use kindling_connect::{Expression, build};
use kindling_formats::partition_folder;
use kindling_functions::{Expr, coerce, store_assign};
use kindling_resolver::{Frame, Resolver};
use kindling_sql::{Insert, PartitionSpec};
use kindling_types::{DataType, Error, Field, Result, Value};

use super::store::Entry;
use crate::context::Context;
use crate::jobs::{Responses, Step};
use crate::write::Replace;

#[derive(Default)]
pub struct Insertion {
    pub overwrite: bool,
    /// Whether an overwrite spares the partitions that get no rows.
    pub dynamic: bool,
    pub by_name: bool,
    pub columns: Vec<String>,
    pub partition: PartitionSpec,
}

pub fn overwrites_own_input(entry: &Entry) -> Error {
    Error::analysis(
        "UNSUPPORTED_OVERWRITE.TABLE",
        format!("The table `{}` cannot be overwritten while it is being read.", entry.name),
    )
}

fn default_of(entry: &Entry, field: &Field) -> Result<Expression> {
    match entry.table.defaults.get(&*field.name) {
        Some(sql) => kindling_sql::parse_expression(sql),
        None => Ok(build::literal(Value::Null, DataType::Null)),
    }
}

impl Context<'_> {
    pub fn sql_insert(&self, insert: Insert, resolver: &mut Resolver) -> Result<Step> {
        let Insert { table, overwrite, partition, columns, by_name, mut query } = insert;
        let insertion = Insertion {
            overwrite,
            dynamic: self.overwrites_dynamically(&Default::default()),
            by_name,
            columns,
            partition,
        };
        if let Some(Clause::Values(rows)) = query.as_clause() {
            let entry = self.stored_table(&table)?;
            let (targets, mut rows) = (self.filled_columns(&entry, &insertion)?, rows.clone());
            for (value, field) in rows.iter_mut().flat_map(|row| row.iter_mut().zip(&targets)) {
                if matches!(&value.expr_type, Some(ExprType::UnresolvedAttribute(name)) if name.unparsed_identifier.eq_ignore_ascii_case("`default`"))
                {
                    *value = default_of(&entry, field)?;
                }
            }
            query = Clause::Values(rows).into();
        }
        self.insert(&table, resolver.relation(&query)?, insertion, |context| context.sql_done())
    }

    /// The table's columns that the query's columns go to, in the query's order.
    fn filled_columns(&self, entry: &Entry, insertion: &Insertion) -> Result<Vec<Field>> {
        let is_given = |field: &Field| {
            insertion.partition.iter().any(|(name, value)| value.is_some() && self.conf.same_name(name, &field.name))
        };
        let open = entry.table.fields()?.into_iter().filter(|field| !is_given(field)).collect_vec();
        if let Some(name) = insertion.columns.iter().map(|name| name.to_lowercase()).duplicates().next() {
            return Err(Error::analysis("COLUMN_ALREADY_EXISTS", format!("The column `{name}` is given twice.")));
        }
        let named = |name: &String| {
            let unknown = || {
                Error::analysis(
                    "UNRESOLVED_COLUMN.WITH_SUGGESTION",
                    format!("The table `{}` has no column `{name}`.", entry.name),
                )
            };
            open.iter().find(|field| self.conf.same_name(&field.name, name)).cloned().ok_or_else(unknown)
        };
        if insertion.columns.is_empty() { Ok(open) } else { insertion.columns.iter().map(named).collect() }
    }

    pub fn insert(
        &self,
        name: &[String],
        input: Frame,
        mut insertion: Insertion,
        then: fn(&Context) -> Result<Responses>,
    ) -> Result<Step> {
        let entry = self.stored_table(name)?;
        if insertion.by_name {
            insertion.columns = input.columns.iter().map(|column| column.name().to_string()).collect();
        }
        let targets = self.filled_columns(&entry, &insertion)?;
        if targets.len() != input.columns.len() {
            let kind = if targets.len() > input.columns.len() { "NOT_ENOUGH" } else { "TOO_MANY" };
            let message = format!(
                "The table `{}` takes {} columns here, and the data has {}.",
                entry.name,
                targets.len(),
                input.columns.len()
            );
            return Err(Error::analysis(&format!("INSERT_COLUMN_ARITY_MISMATCH.{kind}_DATA_COLUMNS"), message));
        }
        let (mut resolver, given) = (Resolver::new(self), self.partition_values(&entry, &insertion.partition)?);
        let mut columns = Vec::new();
        for field in entry.table.fields()? {
            let value = match (
                targets.iter().position(|target| target.name == field.name),
                given.iter().find(|(column, _)| column.name == field.name),
            ) {
                (Some(at), _) => input.columns[at].to_expr(),
                (_, Some((column, value))) => Expr::literal(value.clone(), column.data_type.clone()),
                _ => resolver.standalone(&default_of(&entry, &field)?)?,
            };
            let value = store_assign(value, &field, &self.conf)?;
            columns.push((field, value));
        }
        let replace = match insertion.overwrite {
            false => Replace::Nothing,
            true if insertion.dynamic && given.len() < entry.table.partition_columns.len() => {
                Replace::WrittenPartitions
            }
            true => Replace::Folder(self.partition_path(&entry, &insertion.partition)?),
        };
        if replace == Replace::Folder(String::new()) && crate::cache::reads(&input.plan, &entry.path) {
            return Err(overwrites_own_input(&entry));
        }
        self.store(resolver.computing(input, columns)?, entry.target()?, replace, then)
    }

    /// The partition columns that a `PARTITION (…)` clause gives values for, in the table's order.
    fn partition_values(&self, entry: &Entry, spec: &PartitionSpec) -> Result<Vec<(Field, Value)>> {
        if let Some((name, _)) = spec
            .iter()
            .find(|(name, _)| !entry.table.partition_columns.iter().any(|known| self.conf.same_name(known, name)))
        {
            return Err(Error::analysis(
                "NON_PARTITION_COLUMN",
                format!("`{name}` is not a partition column of `{}`.", entry.name),
            ));
        }
        let mut values = Vec::new();
        for field in entry.table.fields()? {
            if let Some((_, Some(written))) = spec.iter().find(|(name, _)| self.conf.same_name(name, &field.name)) {
                let data_type = field.data_type.without_char();
                let value =
                    coerce(Resolver::new(self).standalone(written)?, &data_type, &self.conf)?.constant(&self.conf)?;
                values.push((
                    Field { data_type, ..field },
                    value.ok_or_else(|| Error::analysis("", "A partition's value must be a constant."))?,
                ));
            }
        }
        Ok(values)
    }

    /// The folder, within the table's, that a `PARTITION (…)` clause names.
    pub(super) fn partition_path(&self, entry: &Entry, spec: &PartitionSpec) -> Result<String> {
        let (fields, values): (Vec<_>, Vec<_>) = self.partition_values(entry, spec)?.into_iter().unzip();
        if !fields.iter().zip(&entry.table.partition_columns).all(|(field, name)| *field.name == **name) {
            return Err(Error::unsupported("a PARTITION clause that skips an earlier partition column"));
        }
        partition_folder(&fields, &values, &self.conf)
    }
}
