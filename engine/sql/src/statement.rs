//! Parsed statements. Queries become Connect relations; the session carries out the rest.

use std::collections::BTreeMap;

use kindling_connect::{Expression, Relation};
use kindling_types::{DataType, Field};

/// The parts of a dotted name.
pub type Name = Vec<String>;
pub type Properties = BTreeMap<String, String>;
/// `PARTITION (year = 2024, month)`.
pub type PartitionSpec = Vec<(String, Option<Expression>)>;

#[derive(Clone, Debug)]
pub enum Statement {
    Query(Relation),
    Explain {
        mode: String,
        statement: Box<Statement>,
    },
    Insert(Box<Insert>),
    CreateDatabase {
        name: Name,
        if_missing: bool,
        comment: Option<String>,
        location: Option<String>,
        properties: Properties,
    },
    CreateTable(Box<CreateTable>),
    CreateView(Box<CreateView>),
    CreateFunction(Box<SqlFunction>),
    Alter {
        table: Name,
        change: Change,
    },
    Drop {
        object: Object,
        name: Name,
        if_exists: bool,
        cascade: bool,
    },
    Truncate {
        table: Name,
        partition: PartitionSpec,
    },
    Use(Name),
    /// `REFRESH`, `ANALYZE` and `MSCK REPAIR`: files are listed afresh for every query, so little is left to do.
    Refresh(Name),
    Cache {
        table: Name,
        lazy: bool,
        query: Option<Relation>,
    },
    Uncache {
        table: Name,
        if_exists: bool,
    },
    ClearCache,
    /// `SET`, `SET key` or `SET key = value`.
    Set {
        key: Option<String>,
        value: Option<String>,
    },
    Reset(Option<String>),
    Declare {
        name: Name,
        replace: bool,
        data_type: Option<DataType>,
        default: Option<Expression>,
    },
    /// The query gives one row, with a column for each name.
    Assign {
        names: Vec<Name>,
        query: Relation,
    },
    ExecuteImmediate {
        text: Expression,
        arguments: Vec<Expression>,
    },
    /// `UPDATE`, `DELETE` or `MERGE`, which Spark refuses for tables of files.
    ChangeRows {
        verb: &'static str,
        table: Name,
    },
    Show(Show),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Database,
    Table,
    View,
    Function,
    Variable,
}

#[derive(Clone, Debug)]
pub struct Insert {
    pub table: Name,
    pub overwrite: bool,
    pub partition: PartitionSpec,
    pub columns: Vec<String>,
    pub by_name: bool,
    pub query: Relation,
}

#[derive(Clone, Debug)]
pub struct ColumnDefinition {
    pub field: Field,
    /// SQL text.
    pub default: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct CreateTable {
    pub name: Name,
    pub if_missing: bool,
    pub replace: bool,
    pub columns: Vec<ColumnDefinition>,
    pub like: Option<Name>,
    pub provider: Option<String>,
    pub options: Properties,
    pub partition_columns: Vec<String>,
    pub location: Option<String>,
    pub comment: Option<String>,
    pub properties: Properties,
    pub query: Option<Relation>,
}

#[derive(Clone, Debug)]
pub struct CreateView {
    pub name: Name,
    pub scope: ViewScope,
    pub replace: bool,
    pub if_missing: bool,
    pub comment: Option<String>,
    pub query: Relation,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewScope {
    Temporary,
    Global,
    Permanent,
}

/// A function written in SQL.
#[derive(Clone, Debug)]
pub struct SqlFunction {
    pub name: Name,
    pub temporary: bool,
    pub replace: bool,
    pub if_missing: bool,
    pub parameters: Vec<ColumnDefinition>,
    pub body: FunctionBody,
}

#[derive(Clone, Debug)]
pub enum FunctionBody {
    Scalar(Expression, Option<DataType>),
    /// With no declared columns, the query's are kept.
    Table(Relation, Vec<Field>),
}

#[derive(Clone, Debug)]
pub enum Change {
    Rename(Name),
    AddColumns(Vec<ColumnDefinition>),
    CommentColumn(String, String),
    SetProperties(Properties),
    UnsetProperties(Vec<String>),
    DropPartitions {
        partitions: Vec<PartitionSpec>,
        if_exists: bool,
    },
    /// A change that Spark refuses for tables of files, such as `DROP COLUMN`.
    Refused(&'static str),
}

#[derive(Clone, Debug)]
pub enum Show {
    Catalogs,
    CurrentNamespace,
    Databases { pattern: Option<String> },
    Tables { database: Option<Name>, pattern: Option<String> },
    Views { database: Option<Name>, pattern: Option<String> },
    Functions { user: bool, system: bool, pattern: Option<String> },
    Columns(Name),
    Partitions(Name, PartitionSpec),
    Properties { table: Name, key: Option<String> },
    CreateTable(Name),
    Table { name: Name, extended: bool, column: Option<String> },
    Query(Box<Relation>),
    Database(Name),
    Function(Name),
}
