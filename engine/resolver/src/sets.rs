//! Union, intersection and difference.

use std::sync::Arc;

use itertools::Itertools;
use kindling_connect::SetOperation;
use kindling_connect::set_operation::SetOpType;
use kindling_functions::{Attribute, Expr, common_type};
use kindling_plan::{Join, JoinKind, Operator};
use kindling_types::{DataType, Error, Field, Result};

use crate::Resolver;
use crate::expressions::{fields_of, long, null, structure};
use crate::frame::{Column, Frame};
use crate::grouping::Grouping;
use crate::joins::side_by_side;
use crate::selection::{Item, Selection};

type Named = Vec<(Arc<str>, Expr)>;

pub fn check_width(operator: &str, width: usize, other: &Frame) -> Result<()> {
    if width == other.columns.len() {
        return Ok(());
    }
    let message = format!(
        "{operator} needs inputs with the same number of columns, but they have {width} and {}.",
        other.columns.len()
    );
    Err(Error::analysis("NUM_COLUMNS_MISMATCH", message))
}

pub fn not_among(name: &str, frame: &Frame) -> Error {
    let message =
        format!("There is no column \"{name}\" among ({}).", frame.columns.iter().map(Column::name).join(", "));
    Error::analysis("UNRESOLVED_COLUMN_AMONG_FIELD_NAMES", message)
}

pub fn check_comparable(columns: &[Column]) -> Result<()> {
    for column in columns {
        let kind = match column.data_type() {
            data_type if data_type.contains(&|part| matches!(part, DataType::Map(..))) => "MAP",
            data_type if data_type.contains(&|part| *part == DataType::Variant) => "VARIANT",
            _ => continue,
        };
        let message = format!("Rows cannot be compared, because `{}` holds a {kind}.", column.name());
        return Err(Error::analysis(&format!("UNSUPPORTED_FEATURE.SET_OPERATION_ON_{kind}_TYPE"), message));
    }
    Ok(())
}

impl Resolver<'_> {
    pub(crate) fn set_operation(&mut self, message: &SetOperation, mut left: Frame) -> Result<Frame> {
        let mut right = self.input(&message.right_input)?;
        let kind = message.set_op_type();
        if message.by_name() {
            (left, right) = self.align_by_name(left, right, message.allow_missing_columns())?;
        }
        let operator = kind.as_str_name().trim_start_matches("SET_OP_TYPE_");
        check_width(operator, left.columns.len(), &right)?;
        let common = |(a, b): (&Column, &Column)| {
            common_type(&[a.data_type().clone(), b.data_type().clone()], self.conf)
                .or_else(|| same_shape(a.data_type(), b.data_type()))
                .ok_or_else(|| {
                    let message = format!(
                        "{operator} cannot combine `{}`, which is {}, with {}.",
                        a.name(),
                        a.data_type().sql(),
                        b.data_type().sql()
                    );
                    Error::analysis("INCOMPATIBLE_COLUMN_TYPE", message)
                })
        };
        let types = left.columns.iter().zip(&*right.columns).map(common).collect::<Result<Vec<_>>>()?;
        let (left, right) = (self.widened(left, &types)?, self.widened(right, &types)?);
        match (kind, message.is_all()) {
            (SetOpType::Union, true) => Ok(union(&left, &right, &types)),
            (SetOpType::Union, false) => {
                let all = union(&left, &right, &types);
                self.distinct(&all.columns.clone(), all)
            }
            (_, true) => self.with_multiplicity(kind, left, right),
            (_, false) => {
                let same = left.columns.iter().zip(&*right.columns).map(|(a, b)| {
                    check_comparable(std::slice::from_ref(a))?;
                    self.call("<=>", [a.to_expr(), b.to_expr()])
                });
                let condition = Expr::all(same.collect::<Result<Vec<_>>>()?);
                let kept = side_by_side(
                    &left,
                    &right,
                    Join::new(
                        if kind == SetOpType::Intersect { JoinKind::LeftSemi } else { JoinKind::LeftAnti },
                        condition,
                    ),
                    false,
                );
                let distinct = self.distinct(&kept.columns.clone(), kept)?;
                // A row that is in both inputs has a null only where both can.
                let narrowed = distinct.columns.iter().zip(&*right.columns).map(|(column, other)| {
                    let nullable =
                        column.attribute.nullable && (other.attribute.nullable || kind != SetOpType::Intersect);
                    Item::passing(&column.with_attribute(Attribute { nullable, ..column.attribute.clone() }))
                });
                let items = narrowed.collect();
                self.project(distinct, items)
            }
        }
    }

    /// `INTERSECT ALL` and `EXCEPT ALL` count each row on both sides, then repeat it.
    fn with_multiplicity(&mut self, kind: SetOpType, left: Frame, right: Frame) -> Result<Frame> {
        check_comparable(&left.columns)?;
        let mut marked = |frame: &Frame, mark: i64| {
            self.project(frame.clone(), [frame.items(), vec![Item::computed("is_left", long(mark))]].concat())
        };
        let (first, second) = (marked(&left, 1)?, marked(&right, 0)?);
        let all = union(&first, &second, &first.columns.iter().map(|column| column.data_type().clone()).collect_vec());
        let (width, mut items) = (left.columns.len(), all.items());
        let formula = if kind == SetOpType::Intersect {
            "least(sum(is_left), sum(1 - is_left))"
        } else {
            "greatest(sum(2 * is_left - 1), 0)"
        };
        items[width] = Item::computed("copies", self.formula(formula, &[("is_left", &items[width].expr.clone())])?);
        let grouping = Some(Grouping::by(all.columns[..width].iter().map(Column::to_expr)));
        let counted = self.select(Selection { grouping, ..Selection::new(all, items) })?;
        let copies = self.formula(
            "explode(array_repeat(true, CAST(copies AS INT)))",
            &[("copies", &counted.columns[width].to_expr())],
        )?;
        let repeated = self.generated(copies, false, &[], counted)?;
        let item = |(column, (a, b)): (&Column, (&Column, &Column))| {
            let nullable = a.attribute.nullable && (b.attribute.nullable || kind != SetOpType::Intersect);
            Item::passing(&a.with_attribute(Attribute { nullable, ..column.attribute.clone() }))
        };
        let items = repeated.columns.iter().zip(left.columns.iter().zip(&*right.columns)).map(item).collect();
        let mut frame = self.project(repeated, items)?;
        (frame.inputs, frame.transparent) = ([left].into(), false);
        Ok(frame)
    }

    fn align_by_name(&mut self, left: Frame, right: Frame, allow_missing: bool) -> Result<(Frame, Frame)> {
        for frame in [&left, &right] {
            if let Some(column) = frame.columns.iter().find(|column| frame.named(column.name(), self.conf).len() > 1) {
                return Err(Error::analysis(
                    "COLUMN_ALREADY_EXISTS",
                    format!("The column `{}` appears twice.", column.name()),
                ));
            }
        }
        if !allow_missing {
            if let Some(column) = left.columns.iter().find(|column| right.named(column.name(), self.conf).is_empty()) {
                return Err(not_among(column.name(), &right));
            }
            check_width("UNION", left.columns.len(), &right)?;
        }
        let named =
            |frame: &Frame| frame.columns.iter().map(|column| (column.name().clone(), column.to_expr())).collect_vec();
        let (first, second) = self.aligned(named(&left), named(&right), allow_missing)?;
        let items = |frame: &Frame, values: Named| {
            let item = |(name, expr): (Arc<str>, Expr)| match frame.named(&name, self.conf)[..] {
                [column] if column.to_expr() == expr => Item::passing(column),
                _ => Item::computed(name, expr),
            };
            values.into_iter().map(item).collect_vec()
        };
        let (first, second) = (items(&left, first), items(&right, second));
        Ok((self.project(left, first)?, self.project(right, second)?))
    }

    /// Puts both lists in the left's order, with nulls for what one lacks, inside structs too.
    fn aligned(&self, left: Named, mut right: Named, allow_missing: bool) -> Result<(Named, Named)> {
        let mut pairs = Vec::new();
        for (name, value) in left {
            let other =
                right.iter().position(|(other, _)| self.conf.same_name(other, &name)).map(|at| right.remove(at).1);
            if other.is_none() && !allow_missing {
                return Err(Error::analysis("FIELD_NOT_FOUND", format!("The other struct has no field `{name}`.")));
            }
            let other = other.unwrap_or_else(|| null(&value.data_type));
            let (value, other) = match (&value.data_type, &other.data_type) {
                (a @ DataType::Struct(_), b @ DataType::Struct(_)) if a.as_nullable() != b.as_nullable() => {
                    let (first, second) = self.aligned(fields_of(&value), fields_of(&other), allow_missing)?;
                    (self.unless_null(&value, structure(first))?, self.unless_null(&other, structure(second))?)
                }
                (DataType::Array(a, _), DataType::Array(b, _))
                    if a.as_nullable() != b.as_nullable()
                        && matches!((&**a, &**b), (DataType::Struct(_), DataType::Struct(_))) =>
                {
                    let [a, b] = [a, b].map(|element| Attribute::fresh("element", (**element).clone(), true));
                    let (mut first, mut second) = self.aligned(
                        vec![(name.clone(), a.to_expr())],
                        vec![(name.clone(), b.to_expr())],
                        allow_missing,
                    )?;
                    (self.mapped(value, a, first.remove(0).1)?, self.mapped(other, b, second.remove(0).1)?)
                }
                _ => (value, other),
            };
            pairs.push(((name.clone(), value), (name, other)));
        }
        pairs.extend(right.into_iter().map(|(name, other)| ((name.clone(), null(&other.data_type)), (name, other))));
        Ok(pairs.into_iter().unzip())
    }

    fn mapped(&self, array: Expr, element: Attribute, body: Expr) -> Result<Expr> {
        let (data_type, nullable) = (body.data_type.clone(), body.nullable);
        self.call(
            "transform",
            [array, Expr::new(kindling_functions::Op::Lambda(vec![element]), vec![body], data_type, nullable)],
        )
    }
}

/// Structs whose fields differ only in name are combined by position.
fn same_shape(a: &DataType, b: &DataType) -> Option<DataType> {
    let unnamed = |data_type: &DataType| {
        data_type.as_nullable().transform(&|part| match part {
            DataType::Struct(fields) => {
                DataType::structure(fields.iter().map(|field| Field::new("", field.data_type.clone(), true)))
            }
            other => other,
        })
    };
    (unnamed(a) == unnamed(b)).then(|| a.as_nullable())
}

fn union(left: &Frame, right: &Frame, types: &[DataType]) -> Frame {
    let field = |((a, b), data_type): ((&Column, &Column), &DataType)| Field {
        nullable: a.attribute.nullable || b.attribute.nullable,
        data_type: data_type.clone(),
        ..a.to_field()
    };
    let fields = left.columns.iter().zip(&*right.columns).zip(types).map(field).collect_vec();
    // A union grown in a loop stays one level deep.
    let first =
        if matches!(left.plan.op, Operator::Union) { left.plan.inputs.clone() } else { vec![left.plan.clone()] };
    let mut frame = Frame::producing(Operator::Union, [first, vec![right.plan.clone()]].concat(), &fields);
    frame.columns = frame
        .columns
        .iter()
        .zip(&*left.columns)
        .map(|(new, old)| Column { qualifier: old.qualifier.clone(), ..new.clone() })
        .collect();
    frame
}
