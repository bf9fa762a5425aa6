//! The operators. Logical and physical plans share them; the planner fills in strategies and adds exchanges.

use std::sync::Arc;

use arrow::array::RecordBatch;
use kindling_formats::{FileRelation, Format, Options};
use kindling_functions::{Expr, PythonFunction, SortKey};
use serde::{Deserialize, Serialize};

use crate::Plan;

/// Unless its comment says otherwise, an operator outputs its input's columns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Operator {
    Range {
        start: i64,
        end: i64,
        step: i64,
        partitions: u32,
    },
    /// Rows that the driver holds; the batch's columns match the output by position.
    Local(#[serde(skip)] LocalRows),
    /// One row of no columns, for `SELECT` without `FROM`.
    OneRow,
    Scan(Box<Scan>),
    Cached(Box<Cached>),

    /// One expression for each output column. A column that passes through keeps its id.
    Project(Vec<Expr>),
    Filter(Expr),
    /// Outputs the keys, then one column for each aggregate. A key that is a plain column may keep its id.
    Aggregate {
        keys: Vec<Expr>,
        aggregates: Vec<Expr>,
        mode: AggregateMode,
    },
    /// Appends one column for each `Op::Window`; all have the same partition and sort keys.
    Window(Vec<Expr>),
    /// Outputs any of its input's columns, then the columns of an `Op::Generator` or a Python table function.
    Generate {
        generator: Expr,
        outer: bool,
    },
    /// Outputs each input row once for each projection.
    Expand(Vec<Vec<Expr>>),
    Sort {
        keys: Vec<SortKey>,
        global: bool,
    },
    Limit {
        offset: u64,
        fetch: Option<u64>,
        scope: LimitScope,
    },
    /// The last rows, of a single partition once planned.
    Tail(u64),
    Sample {
        lower: f64,
        upper: f64,
        with_replacement: bool,
        seed: i64,
    },
    /// Any number of inputs, with equal types by position. Its partitions are theirs, one after another.
    Union,
    /// Outputs the left columns, then the right or the mark, as the join's kind says.
    Join(Box<Join>),
    Exchange {
        partitioning: Partitioning,
        origin: ExchangeOrigin,
    },
    /// Merges neighbouring partitions, without a shuffle.
    Coalesce(u32),
    /// `df.observe`: `aggregates` run over the rows that pass, and `results` is a `Project` of them, by position.
    Observe {
        name: String,
        plan_id: i64,
        aggregates: Vec<(kindling_functions::Attribute, Expr)>,
        results: Vec<(String, Expr)>,
    },

    /// Appends one column for each scalar `Op::Python` call, all of one eval type. An argument may be another
    /// call's only when it is the sole argument.
    EvalPython(Vec<Expr>),
    /// `mapInPandas` and `mapInArrow`; outputs new columns.
    MapPython(Arc<PythonFunction>),
    /// `applyInPandas` and `applyInArrow`, with two inputs for `cogroup`; outputs new columns.
    GroupedPython {
        function: Arc<PythonFunction>,
        sides: Vec<Grouped>,
    },
    /// Outputs nothing: the files are its tasks' results.
    Write(Box<Write>),

    /// Logical only. A name for `explain` to show.
    Alias(String),
    /// Logical only. Asks for a strategy in the nearest join above.
    Hint(JoinHint),
    /// Logical only. A join whose right input may read the left's columns: subqueries and `LATERAL`.
    LateralJoin(Box<Join>),
    /// Physical only. `TakeOrderedAndProject`: as `Local`, the first rows of each partition; otherwise of the one.
    TopK {
        keys: Vec<SortKey>,
        offset: u64,
        fetch: u64,
        scope: LimitScope,
    },
    /// Physical only. Gives every task of the join above the whole input.
    Broadcast,
}

#[derive(Clone, Debug)]
pub struct LocalRows(pub RecordBatch);

impl Default for LocalRows {
    fn default() -> Self {
        LocalRows(RecordBatch::new_empty(arrow::datatypes::Schema::empty().into()))
    }
}

/// Outputs data and partition columns by name, and `_metadata`. A struct's type may list only some of its fields.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scan {
    /// Once optimised, this holds only the files that pass `partition_filters`.
    pub relation: Arc<FileRelation>,
    pub table: Option<String>,
    pub partition_filters: Vec<Expr>,
    /// Lets the reader skip rows; the `Filter` above still applies them.
    pub data_filters: Vec<Expr>,
}

/// A cached or checkpointed result, which the first job that needs it fills.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cached {
    pub id: u64,
    /// Such as `StorageLevel(disk, memory, deserialized, 1 replicas)`; `None` for a checkpoint.
    pub level: Option<String>,
    /// The physical plan that fills it. Known only in the driver.
    #[serde(skip)]
    pub source: Option<Plan>,
    /// For each output column, its position in `source`.
    pub columns: Vec<usize>,
    /// Known once it is filled.
    #[serde(skip)]
    pub statistics: Option<Arc<Statistics>>,
}

/// What was measured while a cache was filled.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub rows: u64,
    pub bytes: u64,
    /// By position in the cache's source; may be empty.
    pub columns: Vec<ColumnStatistics>,
}

#[derive(Clone, Debug, Default)]
pub struct ColumnStatistics {
    /// An estimate of the number of different values.
    pub distinct: Option<u64>,
    /// The least and greatest value of an integer, date or timestamp column.
    pub range: Option<(i64, i64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AggregateMode {
    /// All at once: logical plans, and aggregates that have no partial form.
    Complete,
    /// Each aggregate's column stands for however many columns its state needs.
    Partial,
    /// Outputs states, like `Partial`. The input ends with a state for each aggregate that is not `DISTINCT`; the
    /// others read their arguments, whose equal values are all in one partition.
    PartialMerge,
    /// Reads the output of a `Partial` with the same aggregates.
    Final,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum LimitScope {
    /// Within each partition.
    Local,
    /// Of all rows; once planned, its input is a single partition.
    Global,
    /// At a plan's root: partitions are run in order, and only until there are enough rows.
    Collect,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Join {
    pub kind: JoinKind,
    /// Equalities, which the planner takes out of `condition`.
    pub keys: Vec<JoinKey>,
    pub condition: Option<Expr>,
    /// `None` until planned, unless the optimiser has a reason to choose.
    pub strategy: Option<JoinStrategy>,
    /// For the left and the right input. The optimiser moves them here from `Hint` nodes.
    pub hints: [Option<JoinHint>; 2],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    pub null_safe: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum JoinKind {
    Inner,
    Cross,
    LeftOuter,
    RightOuter,
    FullOuter,
    LeftSemi,
    LeftAnti,
    /// Physical only. `NOT IN` on one key: an anti join in which a null on either side counts as a match.
    NullAwareAnti,
    /// The left columns and a mark that is true where a row matched, and otherwise false.
    Existence,
    /// A scalar subquery: a left outer join that fails if a row has several matches.
    LeftSingle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum JoinStrategy {
    BroadcastHash(Side),
    ShuffledHash(Side),
    SortMerge,
    BroadcastNestedLoop(Side),
    /// One task for each pair of partitions.
    Cartesian,
}

/// The side that a join builds on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Side {
    Left,
    Right,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum JoinHint {
    Broadcast,
    Merge,
    ShuffleHash,
    ShuffleReplicateNl,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Partitioning {
    Single,
    RoundRobin(u32),
    Hash(Vec<Expr>, u32),
    Range(Vec<SortKey>, u32),
    /// `repartitionById`: the expression, modulo the count, is the partition.
    Direct(Expr, u32),
}

/// Who asked for an exchange. Small partitions are merged unless the user chose their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ExchangeOrigin {
    EnsureRequirements,
    RepartitionByColumn,
    RepartitionByNumber,
    Rebalance,
}

/// One input of a grouped function. Once planned, its rows arrive sorted by the keys.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grouped {
    /// Plain columns.
    pub keys: Vec<Expr>,
    /// The plain columns that the function sees, under these expressions' names.
    pub values: Vec<Expr>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Write {
    pub format: Format,
    pub options: Options,
    pub path: String,
    /// Positions in the input.
    pub partition_columns: Vec<usize>,
}
