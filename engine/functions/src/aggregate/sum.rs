//! Counts, sums and averages.

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;
use bigdecimal::RoundingMode;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::fold::{decimals, doubles, integers};
use super::{Accumulator, Aggregation, Fold, folding};
use crate::decimal;
use crate::errors::{ANSI_HINT, arithmetic};
use crate::prelude::*;
use crate::table::aggregate;

pub(super) const ADDABLE: P = P::OneOf(&[P::Numeric, P::YearMonth, P::DayTime]);

pub(super) fn functions() -> Vec<Function> {
    let sum = aggregate("sum", &[ADDABLE]).rule(|call| Ok(sum_of(call.data_type(0)))).aggregates(summing);
    let avg = aggregate("avg", &[ADDABLE]).alias(&["mean"]).rule(average_type).aggregates(summing);
    let count = aggregate("count", &[P::Any]).never_null().returns(T::Long).aggregates(|it| folding(Count, it));
    vec![
        Function { params: &[P::Numeric, P::Numeric], required: 2, ..count.renamed("regr_count") },
        count.variadic(0).rule(count_type),
        aggregate("count_if", &[P::Boolean]).never_null().returns(T::Long).aggregates(count_if),
        sum.renamed("try_sum"),
        avg.renamed("try_avg"),
        sum,
        avg,
        aggregate("regr_avgx", &[P::Numeric, P::Numeric]).rule(|call| paired_average(call, 1)).aggregates(summing),
        aggregate("regr_avgy", &[P::Numeric, P::Numeric]).rule(|call| paired_average(call, 0)).aggregates(summing),
    ]
}

fn count_type(call: &mut Call) -> Result<T> {
    if call.args.is_empty() {
        let message = "The `count` requires >= 1 parameters but the actual number is 0. Did you mean count(*)?";
        return Err(Error::analysis("WRONG_NUM_ARGS.WITH_SUGGESTION", message));
    }
    Ok(T::Long)
}

fn sum_of(data_type: &T) -> T {
    match data_type {
        T::Decimal(precision, scale) => T::Decimal((precision + 10).min(38), *scale),
        T::Float | T::Double => T::Double,
        integral if integral.is_integral() => T::Long,
        interval => interval.clone(),
    }
}

fn average_type(call: &mut Call) -> Result<T> {
    Ok(match call.data_type(0) {
        T::Decimal(precision, scale) => T::Decimal((precision + 4).min(38), (scale + 4).min(38)),
        other => widest_form(other),
    })
}

/// A double for any number, and an interval with all its fields.
pub(super) fn widest_form(data_type: &T) -> T {
    match data_type {
        T::YearMonthInterval(..) => T::YearMonthInterval(0, 1),
        T::DayTimeInterval(..) => T::DayTimeInterval(0, 3),
        _ => T::Double,
    }
}

/// The average of one argument, over the rows where neither is null.
fn paired_average(call: &mut Call, averaged: usize) -> Result<T> {
    call.args.swap(0, averaged);
    average_type(call)
}

struct Count;

impl Fold for Count {
    type State = u64;
    type Rows = ();

    fn rows(&self, _: &[ArrayRef]) -> Result<()> {
        Ok(())
    }

    #[inline(always)]
    fn add(&self, count: &mut u64, (): &(), _: usize) -> Result<()> {
        self.merge(count, 1)
    }

    #[inline(always)]
    fn merge(&self, count: &mut u64, later: u64) -> Result<()> {
        *count += later;
        Ok(())
    }

    fn result(&self, count: &mut u64) -> Result<Value> {
        Ok(Value::Int(*count as i64))
    }
}

fn count_if(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    folding(Sum::<i64> { empty: Value::Int(0), ..Sum::of(aggregation) }, aggregation)
}

fn summing(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    match aggregation.expr.data_type {
        T::Double => folding(Sum::<f64>::of(aggregation), aggregation),
        T::Decimal(..) => folding(Sum::<i128>::of(aggregation), aggregation),
        _ => folding(Sum::<i64>::of(aggregation), aggregation),
    }
}

struct Sum<N> {
    averages: bool,
    /// Whether overflow gives null, as in `try_sum`.
    tries: bool,
    ansi: bool,
    input: T,
    output: T,
    /// The result of no rows.
    empty: Value,
    number: std::marker::PhantomData<N>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Total<N> {
    sum: N,
    count: u64,
    overflowed: bool,
}

trait Addend: arrow::datatypes::ArrowNativeType + Serialize + DeserializeOwned {
    fn read(array: &ArrayRef) -> Result<ScalarBuffer<Self>>;
    /// The wrapped sum, and whether it overflowed.
    fn plus(self, other: Self) -> (Self, bool);
    fn finish(total: &Total<Self>, sum: &Sum<Self>) -> Result<Value>;
}

impl<N> Sum<N> {
    fn of(aggregation: &Aggregation) -> Sum<N> {
        Sum {
            averages: aggregation.name.contains("avg"),
            tries: aggregation.name.starts_with("try_"),
            ansi: aggregation.conf.ansi,
            input: aggregation.args[0].data_type.clone(),
            output: aggregation.expr.data_type.clone(),
            empty: Value::Null,
            number: std::marker::PhantomData,
        }
    }
}

impl<N: Addend> Fold for Sum<N> {
    type State = Total<N>;
    type Rows = ScalarBuffer<N>;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        N::read(&args[0])
    }

    #[inline(always)]
    fn add(&self, total: &mut Total<N>, values: &Self::Rows, row: usize) -> Result<()> {
        let (sum, overflowed) = total.sum.plus(values[row]);
        (total.sum, total.count) = (sum, total.count + 1);
        if overflowed {
            total.overflowed = true;
        }
        Ok(())
    }

    fn merge(&self, total: &mut Total<N>, later: Total<N>) -> Result<()> {
        let (sum, overflowed) = total.sum.plus(later.sum);
        *total = Total {
            sum,
            count: total.count + later.count,
            overflowed: overflowed | total.overflowed | later.overflowed,
        };
        Ok(())
    }

    fn result(&self, total: &mut Total<N>) -> Result<Value> {
        if total.count == 0 { Ok(self.empty.clone()) } else { N::finish(total, self) }
    }
}

impl Addend for f64 {
    fn read(array: &ArrayRef) -> Result<ScalarBuffer<f64>> {
        doubles(array)
    }

    #[inline(always)]
    fn plus(self, other: f64) -> (f64, bool) {
        (self + other, false)
    }

    fn finish(total: &Total<f64>, sum: &Sum<f64>) -> Result<Value> {
        Ok(Value::Float(if sum.averages { total.sum / total.count as f64 } else { total.sum }))
    }
}

impl Addend for i64 {
    fn read(array: &ArrayRef) -> Result<ScalarBuffer<i64>> {
        integers(array)
    }

    #[inline(always)]
    fn plus(self, other: i64) -> (i64, bool) {
        self.overflowing_add(other)
    }

    fn finish(total: &Total<i64>, sum: &Sum<i64>) -> Result<Value> {
        let is_months = matches!(sum.output, T::YearMonthInterval(..));
        if total.overflowed || is_months && i32::try_from(total.sum).is_err() {
            if sum.tries {
                return Ok(Value::Null);
            } else if sum.output != T::Long {
                let message = "The sum of the intervals overflows. Use `try_sum` to get NULL instead.";
                return Err(arithmetic("INTERVAL_ARITHMETIC_OVERFLOW.WITH_SUGGESTION", message));
            } else if sum.ansi {
                let message = format!("long overflow. Use 'try_sum' to get NULL instead. {ANSI_HINT}");
                return Err(arithmetic("ARITHMETIC_OVERFLOW", message));
            }
        }
        let divisor = if sum.averages { total.count } else { 1 };
        Ok(Value::Int(decimal::divide(total.sum.into(), divisor.into(), RoundingMode::HalfUp) as i64))
    }
}

impl Addend for i128 {
    fn read(array: &ArrayRef) -> Result<ScalarBuffer<i128>> {
        Ok(decimals(array))
    }

    #[inline(always)]
    fn plus(self, other: i128) -> (i128, bool) {
        self.overflowing_add(other)
    }

    fn finish(total: &Total<i128>, sum: &Sum<i128>) -> Result<Value> {
        let scale = decimal::scale_of(&sum.input);
        let overflowed = total.overflowed || total.sum.unsigned_abs() >= decimal::limit_of(&sum_of(&sum.input));
        let places = decimal::scale_of(&sum.output) - scale;
        let value = match decimal::shift(total.sum, places.into(), RoundingMode::HalfUp) {
            _ if overflowed => None,
            _ if !sum.averages => Some(total.sum),
            Some(shifted) => Some(decimal::divide(shifted, total.count.into(), RoundingMode::HalfUp)),
            None => decimal::fit(&(decimal::big(total.sum, scale) / total.count), &sum.output).ok(),
        };
        match value.filter(|value| value.unsigned_abs() < decimal::limit_of(&sum.output)) {
            Some(value) => Ok(Value::Decimal(value)),
            None if sum.tries || !sum.ansi => Ok(Value::Null),
            None if sum.averages && !overflowed => {
                Err(decimal::out_of_range(&decimal::text(total.sum / i128::from(total.count), scale), &sum.output))
            }
            None => {
                let message = format!("Overflow in sum of decimals. Use 'try_sum' to get NULL instead. {ANSI_HINT}");
                Err(arithmetic("ARITHMETIC_OVERFLOW", message))
            }
        }
    }
}
