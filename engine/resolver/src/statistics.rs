//! `describe`, `summary` and `df.stat`.

use indexmap::IndexMap;
use itertools::Itertools;
use kindling_connect::{StatApproxQuantile, StatFreqItems, StatSampleBy, required};
use kindling_functions::{Attribute, Expr, coerce};
use kindling_plan::{Operator, Plan};
use kindling_types::{DataType, Error, Exception, Field, Result, Value};

use crate::Resolver;
use crate::expressions::{long, string};
use crate::frame::Frame;
use crate::grouping::Grouping;
use crate::scope::Scope;
use crate::selection::{Item, Selection};

const SUMMARY: [&str; 8] = ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"];

fn illegal(message: String) -> Error {
    Error::spark(Exception::IllegalArgument, "", format!("requirement failed: {message}"))
}

impl Resolver<'_> {
    fn totals(&mut self, input: Frame, items: Vec<Item>) -> Result<Frame> {
        self.select(Selection { grouping: Some(Grouping::default()), ..Selection::new(input, items) })
    }

    pub(crate) fn summary(&mut self, statistics: &[String], names: &[String], input: Frame) -> Result<Frame> {
        let statistics = if statistics.is_empty() { &SUMMARY.map(String::from)[..] } else { statistics };
        let mut columns = if names.is_empty() { input.items() } else { vec![] };
        for name in names {
            columns.push(Item::named(self.column_named(&input, name)?, None));
        }
        columns.retain(|column| column.expr.data_type.is_numeric() || column.expr.data_type == DataType::String);
        let mut cells = Vec::new();
        for (statistic, column) in statistics.iter().cartesian_product(&columns) {
            let number = if column.expr.data_type == DataType::String { "try_cast(x AS DOUBLE)" } else { "x" };
            let formula = match statistic.to_lowercase().as_str() {
                name @ ("count" | "approx_count_distinct" | "min" | "max") => format!("{name}(x)"),
                name @ ("mean" | "stddev") => format!("{name}({number})"),
                "count_distinct" => "count(DISTINCT x)".into(),
                other => match other.strip_suffix('%').and_then(|percent| percent.parse::<f64>().ok()) {
                    Some(percent @ 0.0..=100.0) => format!("percentile_approx({number}, {}D, 10000)", percent / 100.0),
                    _ => {
                        return Err(Error::spark(
                            Exception::IllegalArgument,
                            "UNRECOGNIZED_STATISTIC",
                            format!("There is no statistic '{statistic}'."),
                        ));
                    }
                },
            };
            cells.push(Item::computed(
                "cell",
                self.formula(&format!("CAST({formula} AS STRING)"), &[("x", &column.expr)])?,
            ));
        }
        let totals =
            self.totals(input, [cells, vec![Item::computed("rows", self.call("count", [long(1)])?)]].concat())?;
        let row = |(at, statistic): (usize, &String)| {
            let cells = totals.columns[at * columns.len()..][..columns.len()].iter().map(|cell| cell.to_expr());
            [string(statistic)].into_iter().chain(cells).collect()
        };
        let names = ["summary".into()].into_iter().chain(columns.iter().map(|column| column.name.clone()));
        let fields = names.map(|name| Field::new(name, DataType::String, true)).collect_vec();
        Ok(Frame::producing(
            Operator::Expand(statistics.iter().enumerate().map(row).collect()),
            vec![totals.plan.clone()],
            &fields,
        ))
    }

    fn numeric_column(&mut self, input: &Frame, name: &str) -> Result<Expr> {
        let column = self.column_named(input, name)?.expr;
        if !column.data_type.is_numeric() {
            return Err(illegal(format!("the column {name} is {}, not a number.", column.data_type)));
        }
        coerce(column, &DataType::Double, self.conf)
    }

    /// Both count a null as zero, as Spark does.
    pub(crate) fn covariation(&mut self, name: &str, first: &str, second: &str, input: Frame) -> Result<Frame> {
        let (x, y) = (self.numeric_column(&input, first)?, self.numeric_column(&input, second)?);
        let formula = match name {
            "cov" => "coalesce(covar_samp(coalesce(x, 0D), coalesce(y, 0D)), 0D)",
            _ => "coalesce(corr(coalesce(x, 0D), coalesce(y, 0D)), double('NaN'))",
        };
        let value = self.formula(formula, &[("x", &x), ("y", &y)])?;
        self.totals(input, vec![Item::computed(name, value)])
    }

    pub(crate) fn quantiles(&mut self, message: &StatApproxQuantile, input: Frame) -> Result<Frame> {
        let points = Expr::literal(
            message.probabilities.iter().map(|point| Value::Float(*point)).collect_vec(),
            DataType::array(DataType::Double, false),
        );
        let accuracy = Expr::literal((1.0 / message.relative_error).clamp(1.0, i32::MAX.into()) as i32, DataType::Int);
        let mut results = Vec::new();
        for name in &message.cols {
            let column = self.numeric_column(&input, name)?;
            let formula =
                "coalesce(percentile_approx(nanvl(x, NULL), points, accuracy), CAST(array() AS ARRAY<DOUBLE>))";
            results.push(self.formula(formula, &[("x", &column), ("points", &points), ("accuracy", &accuracy)])?);
        }
        let results = kindling_functions::call("array", results, self.conf)?;
        self.totals(input, vec![Item::computed("approx_quantile", results)])
    }

    pub(crate) fn crosstab(&mut self, first: &str, second: &str, input: Frame) -> Result<Frame> {
        let [rows, columns] =
            [self.column_named(&input, first)?, self.column_named(&input, second)?].map(|term| term.expr);
        let rows = self.formula("if(x IS NULL, 'null', CAST(x AS STRING))", &[("x", &rows)])?;
        let columns = self.formula("replace(coalesce(CAST(x AS STRING), 'null'), '`', '')", &[("x", &columns)])?;
        let values = self.distinct_values(&columns, &input)?.into_iter().map(|value| (value, None)).collect();
        let count = Item::computed("count", self.call("count", [long(1)])?);
        let table = self.pivot(
            Selection::new(input, vec![Item::computed(format!("{first}_{second}"), rows)]),
            &columns,
            values,
            &[count],
        )?;
        let mut items = table.items();
        for item in &mut items[1..] {
            *item = Item::computed(item.name.clone(), self.call("coalesce", [item.expr.clone(), long(0)])?);
        }
        self.project(table, items)
    }

    /// Misra and Gries's counters, in each partition and then across them, so false positives are Spark's too.
    pub(crate) fn frequent_items(&mut self, message: &StatFreqItems, input: Frame) -> Result<Frame> {
        let support = message.support.unwrap_or(0.01);
        if !(1e-4..=1.0).contains(&support) {
            return Err(illegal(format!("support must be between 0.0001 and 1, not {support}.")));
        }
        let mut exprs = vec![self.call("spark_partition_id", [])?];
        for name in &message.cols {
            exprs.push(self.column_named(&input, name)?.expr);
        }
        // This keeps local rows in their partitions, which the optimiser would otherwise fold into one.
        let plan: Plan = input.plan.clone().then(Operator::Coalesce(crate::MAX_PARTITIONS));
        let plan = plan.project(exprs.iter().map(|expr| (Attribute::of("item", expr), expr.clone())));
        let batch = self.environment.collect("freqItems", &plan)?;
        let capacity = (1.0 / support) as usize;
        let frequent = |at: usize| {
            let mut merged = IndexMap::new();
            for (_, rows) in &(0..batch.num_rows()).chunk_by(|row| Value::at(batch.column(0), *row)) {
                let mut counters = IndexMap::new();
                rows.for_each(|row| count_item(&mut counters, capacity, Value::at(batch.column(at), row), 1));
                counters.into_iter().for_each(|(item, count)| count_item(&mut merged, capacity, item, count));
            }
            Value::from(merged.into_keys().collect_vec())
        };
        let field = |(name, expr): (&String, &Expr)| {
            Field::new(format!("{name}_freqItems"), DataType::array(expr.data_type.clone(), expr.nullable), false)
        };
        Frame::from_rows(
            &message.cols.iter().zip(&exprs[1..]).map(field).collect_vec(),
            &[(1..exprs.len()).map(frequent).collect()],
        )
    }

    pub(crate) fn sample_by(&mut self, message: &StatSampleBy, input: Frame) -> Result<Frame> {
        let column = self.term(required(&message.col)?, &Scope::of(&input))?.expr;
        let mut branches = Vec::new();
        for entry in &message.fractions {
            if !(0.0..=1.0).contains(&entry.fraction) {
                return Err(illegal(format!("fractions must be between 0 and 1, not {}.", entry.fraction)));
            }
            let (value, data_type) = required(&entry.stratum)?.to_spark()?;
            branches.extend([
                self.call("<=>", [column.clone(), Expr::literal(value, data_type)])?,
                Expr::literal(entry.fraction, DataType::Double),
            ]);
        }
        let none = Expr::literal(0.0, DataType::Double);
        let fraction = if branches.is_empty() {
            none
        } else {
            kindling_functions::call("when", [branches, vec![none]].concat(), self.conf)?
        };
        let draw = self.call("rand", [long(message.seed.unwrap_or_else(rand::random))])?;
        Ok(input.then(Operator::Filter(self.call("<", [draw, fraction])?)))
    }
}

fn count_item(counters: &mut IndexMap<Value, u64>, capacity: usize, item: Value, count: u64) {
    if counters.len() < capacity || counters.contains_key(&item) {
        *counters.entry(item).or_default() += count;
        return;
    }
    let least = counters.values().copied().min().unwrap_or(0);
    if count >= least {
        counters.insert(item, count);
        counters.retain(|_, held| *held > least);
    }
    counters.values_mut().for_each(|held| *held -= count.min(least));
}
