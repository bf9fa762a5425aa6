//! A resolved relation.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use kindling_functions::{Attribute, ColumnId, Expr};
use kindling_plan::{JoinKind, LocalRows, Operator, Plan};
use kindling_types::{DataType, Field, Result, SqlConf, Value, arrow_schema};

use crate::selection::Selection;

/// Below this width, a search by name is quicker than an index.
const INDEXED_WIDTH: usize = 32;

/// The plan outputs exactly the frame's columns, in order.
#[derive(Clone)]
pub struct Frame {
    pub plan: Plan,
    pub columns: Rc<[Column]>,
    pub(crate) hidden: Vec<Hidden>,
    pub(crate) plan_id: Option<i64>,
    /// The frames that it was made from, for references such as `df.a`.
    pub(crate) inputs: Rc<[Frame]>,
    /// Whether a filter or sort above may name its input's columns too.
    pub(crate) transparent: bool,
    /// Set if this is an aggregation, to which a filter or sort above may add.
    pub(crate) aggregation: Option<Rc<Selection>>,
    index: Rc<OnceCell<HashMap<String, Vec<usize>>>>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub attribute: Attribute,
    pub metadata: Option<Arc<str>>,
    /// Stays the same for as long as Spark would call it the same column, even where the plan needs a new id.
    pub(crate) origin: ColumnId,
    pub(crate) qualifier: Rc<[String]>,
}

/// A column that `*` leaves out: a key of a `USING` join, or a scan's `_metadata`.
#[derive(Clone)]
pub(crate) struct Hidden {
    pub column: Column,
    /// The scan that can produce it.
    pub scan: Option<Plan>,
}

impl Column {
    pub fn new(attribute: Attribute) -> Column {
        Column { origin: attribute.id, attribute, metadata: None, qualifier: Rc::default() }
    }

    pub fn from_field(field: &Field) -> Column {
        let attribute = Attribute::fresh(field.name.clone(), field.data_type.without_char(), field.nullable);
        Column { metadata: field.metadata.clone(), ..Column::new(attribute) }
    }

    pub fn name(&self) -> &Arc<str> {
        &self.attribute.name
    }

    pub fn data_type(&self) -> &DataType {
        &self.attribute.data_type
    }

    pub fn to_expr(&self) -> Expr {
        self.attribute.to_expr()
    }

    pub fn to_field(&self) -> Field {
        Field { metadata: self.metadata.clone(), ..self.attribute.to_field() }
    }

    pub(crate) fn with_attribute(&self, attribute: Attribute) -> Column {
        Column { attribute, metadata: self.metadata.clone(), origin: self.origin, qualifier: self.qualifier.clone() }
    }
}

impl Frame {
    pub(crate) fn with_columns(plan: Plan, columns: impl Into<Rc<[Column]>>, inputs: impl Into<Rc<[Frame]>>) -> Frame {
        let (columns, inputs) = (columns.into(), inputs.into());
        Frame {
            plan,
            columns,
            hidden: vec![],
            plan_id: None,
            inputs,
            transparent: false,
            aggregation: None,
            index: Rc::default(),
        }
    }

    pub fn new(plan: Plan) -> Frame {
        let columns: Vec<_> = plan.output.iter().cloned().map(Column::new).collect();
        Frame::with_columns(plan, columns, [])
    }

    /// An operator that outputs new columns with these fields.
    pub fn producing(op: Operator, inputs: Vec<Plan>, fields: &[Field]) -> Frame {
        let columns: Vec<_> = fields.iter().map(Column::from_field).collect();
        Frame::with_columns(Plan::new(op, inputs, attributes(&columns)), columns, [])
    }

    pub fn one_row() -> Frame {
        Frame::producing(Operator::OneRow, vec![], &[])
    }

    pub fn local(fields: &[Field], arrays: Vec<ArrayRef>, rows: usize) -> Result<Frame> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch = RecordBatch::try_new_with_options(arrow_schema(fields), arrays, &options)?;
        Ok(Frame::producing(Operator::Local(LocalRows(batch)), vec![], fields))
    }

    pub fn from_rows(fields: &[Field], rows: &[Vec<Value>]) -> Result<Frame> {
        let array =
            |(index, field): (usize, &Field)| Value::collect(rows.iter().map(|row| &row[index]), &field.data_type);
        Frame::local(fields, fields.iter().enumerate().map(array).collect::<Result<_>>()?, rows.len())
    }

    pub fn fields(&self) -> Vec<Field> {
        self.columns.iter().map(Column::to_field).collect()
    }

    pub fn schema(&self) -> DataType {
        DataType::structure(self.fields())
    }

    /// Puts an operator that keeps the columns on top.
    pub fn then(self, op: Operator) -> Frame {
        let plan = self.plan.clone().then(op);
        self.replanned(plan)
    }

    /// The same columns from another plan, whose output starts with them.
    pub(crate) fn replanned(self, plan: Plan) -> Frame {
        let plan = if plan.output.len() == self.columns.len() { plan } else { plan.select(attributes(&self.columns)) };
        let (columns, hidden, index) = (self.columns.clone(), self.hidden.clone(), self.index.clone());
        Frame { hidden, transparent: true, index, ..Frame::with_columns(plan, columns, [self]) }
    }

    /// The same names over another plan with equal columns by position, and no memory of how it was made.
    pub fn over(&self, plan: Plan) -> Frame {
        let column = |(old, new): (&Column, &Attribute)| Column { origin: new.id, ..old.with_attribute(new.clone()) };
        let columns: Vec<_> = self.columns.iter().zip(&*plan.output).map(column).collect();
        Frame::with_columns(plan, columns, [])
    }

    /// A copy that can stand in one plan beside the original.
    pub fn renumbered(&self) -> Frame {
        self.over(self.plan.renumbered())
    }

    pub fn qualified(self, qualifier: Vec<String>) -> Frame {
        let plan = self.plan.clone().then(Operator::Alias(qualifier.join(".")));
        let qualifier: Rc<[String]> = qualifier.into();
        let requalify = |column: &Column| Column { qualifier: qualifier.clone(), ..column.clone() };
        let columns: Vec<_> = self.columns.iter().map(requalify).collect();
        let of_scans = self.hidden.iter().filter(|hidden| hidden.scan.is_some());
        let hidden =
            of_scans.map(|hidden| Hidden { column: requalify(&hidden.column), scan: hidden.scan.clone() }).collect();
        Frame { hidden, ..Frame::with_columns(plan, columns, [self]) }
    }

    /// The columns with this name, whatever their qualifier.
    pub fn named<'a>(&'a self, name: &str, conf: &SqlConf) -> Vec<&'a Column> {
        let matches = |column: &&Column| conf.same_name(column.name(), name);
        if self.columns.len() < INDEXED_WIDTH {
            return self.columns.iter().filter(matches).collect();
        }
        let index = self.index.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::new();
            self.columns
                .iter()
                .enumerate()
                .for_each(|(at, column)| index.entry(column.name().to_lowercase()).or_default().push(at));
            index
        });
        index.get(&name.to_lowercase()).into_iter().flatten().map(|at| &self.columns[*at]).filter(matches).collect()
    }

    /// The plan, widened to output any hidden or dropped columns that `exprs` read.
    pub(crate) fn reaching<'a>(&self, exprs: impl IntoIterator<Item = &'a Expr>) -> Plan {
        let mut seen = self.plan.column_ids();
        let missing = exprs.into_iter().flat_map(Expr::columns).filter(|id| seen.insert(*id));
        missing.fold(self.plan.clone(), |plan, id| {
            let hidden = self.hidden.iter().find(|hidden| hidden.column.attribute.id == id);
            expose(&plan, id, hidden).unwrap_or(plan)
        })
    }
}

pub(crate) fn attributes(columns: &[Column]) -> Vec<Attribute> {
    columns.iter().map(|column| column.attribute.clone()).collect()
}

/// Appends a column from further down to a plan's output; `None` if it is not there or cannot get through.
fn expose(plan: &Plan, id: ColumnId, hidden: Option<&Hidden>) -> Option<Plan> {
    if plan.output.iter().any(|column| column.id == id) {
        return Some(plan.clone());
    }
    let appended =
        |op: Operator, inputs, column: Attribute| Plan::new(op, inputs, [&plan.output[..], &[column]].concat());
    let exposed = |input: &Plan| {
        let input = expose(input, id, hidden)?;
        let column = input.output.iter().find(|column| column.id == id)?.clone();
        Some((input, column))
    };
    match &plan.op {
        Operator::Scan(_) => {
            let hidden =
                hidden.filter(|hidden| hidden.scan.as_ref().is_some_and(|scan| scan.address() == plan.address()))?;
            Some(appended(plan.op.clone(), vec![], hidden.column.attribute.clone()))
        }
        Operator::Project(exprs) => {
            let (input, column) = exposed(&plan.inputs[0])?;
            Some(appended(Operator::Project([&exprs[..], &[column.to_expr()]].concat()), vec![input], column))
        }
        Operator::Join(join) | Operator::LateralJoin(join) => {
            let mut inputs = plan.inputs.clone();
            let (side, (input, _)) =
                inputs.iter().enumerate().find_map(|(side, input)| Some((side, exposed(input)?)))?;
            inputs[side] = input;
            let mut output = join.kind.output(&inputs[0].output, &inputs[1].output);
            output.extend(plan.output.last().filter(|_| join.kind == JoinKind::Existence).cloned());
            let column = output.iter().find(|column| column.id == id)?.clone();
            Some(Plan::new(plan.op.clone(), inputs, output).select([&plan.output[..], &[column]].concat()))
        }
        Operator::Window(_) | Operator::Generate { .. } => {
            let (input, column) = exposed(&plan.inputs[0])?;
            let passed = plan.inputs[0].column_ids();
            let made = plan.output.iter().filter(|column| !passed.contains(&column.id)).cloned();
            Some(input.appending(plan.op.clone(), made).select([&plan.output[..], &[column]].concat()))
        }
        Operator::Filter(_)
        | Operator::Sort { .. }
        | Operator::Limit { .. }
        | Operator::Sample { .. }
        | Operator::Exchange { .. }
        | Operator::Coalesce(_)
        | Operator::Observe { .. }
        | Operator::Alias(_)
        | Operator::Hint(_) => Some(exposed(&plan.inputs[0])?.0.then(plan.op.clone())),
        _ => None,
    }
}
