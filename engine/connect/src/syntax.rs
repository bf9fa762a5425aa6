//! What SQL text can say and the Connect protocol cannot. These never go on the wire.

use prost::DecodeError;
use prost::bytes::{Buf, BufMut};
use prost::encoding::{DecodeContext, WireType, skip_field};

use crate::expression::{SortOrder, Window};
use crate::subquery_expression::TableArgOptions;
use crate::{Expression, Join, Relation};

#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    Select(Select),
    Values(Vec<Vec<Expression>>),
    With {
        tables: Vec<(String, Relation)>,
        recursive: bool,
        body: Relation,
    },
    Limit {
        input: Relation,
        limit: Option<Expression>,
        offset: Option<Expression>,
    },
    NaturalJoin(Join),
    LateralView {
        input: Relation,
        generator: Expression,
        outer: bool,
        alias: String,
        columns: Vec<String>,
    },
    Pivot {
        input: Relation,
        aggregates: Vec<Expression>,
        column: Expression,
        values: Vec<Expression>,
    },
    Unpivot {
        input: Relation,
        include_nulls: bool,
        value_names: Vec<String>,
        label_name: String,
        groups: Vec<UnpivotGroup>,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub input: Option<Relation>,
    pub items: Vec<Expression>,
    pub group_by: Option<GroupBy>,
    pub having: Option<Expression>,
    pub qualify: Option<Expression>,
    pub windows: Vec<(String, Window)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GroupBy {
    Keys(Vec<Expression>),
    Sets(Vec<Vec<Expression>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct UnpivotGroup {
    pub columns: Vec<Expression>,
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Phrase {
    Call(Call),
    Literal(kindling_types::Value, kindling_types::DataType),
    /// Such as `TIMESTAMP '2024-01-05'`, whose value depends on the session's time zone.
    TypedText(kindling_types::DataType, String),
    Star {
        target: Vec<String>,
        except: Vec<Vec<String>>,
    },
    Subquery(Subquery, Relation),
    /// `function OVER name`.
    Over(Expression, String),
    /// A position in the select list, in `GROUP BY` or `ORDER BY`.
    Ordinal(i64),
    /// `GROUP BY ALL` or `ORDER BY ALL`.
    All,
}

/// The name of the call that `(a, b)` parses to.
pub const ROW: &str = "row constructor";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub name: Vec<String>,
    pub arguments: Vec<Expression>,
    pub distinct: bool,
    pub ignore_nulls: Option<bool>,
    pub filter: Option<Expression>,
    pub order: Vec<SortOrder>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subquery {
    Scalar,
    Exists,
    In(Vec<Expression>),
    /// An argument of a table function.
    Table(TableArgOptions),
}

/// Lets a piece of syntax stand among generated messages. It is empty only if a client sent it.
#[derive(Clone, Debug, PartialEq)]
pub struct Parsed<T>(pub Option<Box<T>>);

impl<T> Default for Parsed<T> {
    fn default() -> Self {
        Parsed(None)
    }
}

impl<T: Send + Sync> prost::Message for Parsed<T> {
    fn encode_raw(&self, _: &mut impl BufMut) {}

    fn merge_field(
        &mut self,
        tag: u32,
        wire: WireType,
        buf: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        skip_field(wire, tag, buf, context)
    }

    fn encoded_len(&self) -> usize {
        0
    }

    fn clear(&mut self) {
        self.0 = None;
    }
}
