//! Percentiles, exact and approximate.

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;

use super::fold::{doubles, from_double, integers, plain_nan};
use super::quantiles::Summary;
use super::sum::{ADDABLE, widest_form};
use super::{Accumulator, Aggregation, Fold, folding, take_sole_key};
use crate::prelude::*;
use crate::table::aggregate;

const FRACTIONS: P = P::OneOf(&[P::Double, P::ArrayOf(&P::Double)]);
pub(super) const MEASURABLE: P =
    P::OneOf(&[P::Numeric, P::Date, P::Timestamp, P::TimestampNtz, P::YearMonth, P::DayTime, P::Time]);

pub(super) fn functions() -> Vec<Function> {
    let ordered = aggregate("percentile_cont", &[FRACTIONS]).takes_order().rule(ordered_type).aggregates(exact);
    vec![
        aggregate("percentile", &[ADDABLE, FRACTIONS, P::Integral])
            .defaults(&["1"])
            .rule(|call| shaped(call, widest_form(call.data_type(0))))
            .aggregates(exact),
        aggregate("median", &[ADDABLE]).rule(|call| Ok(widest_form(call.data_type(0)))).aggregates(exact),
        ordered.renamed("percentile_disc"),
        ordered,
        aggregate("percentile_approx", &[MEASURABLE, FRACTIONS, P::Integral])
            .alias(&["approx_percentile"])
            .defaults(&["10000"])
            .rule(|call| call.constant_in(2, 1..=i32::MAX.into()).and_then(|_| shaped(call, call.data_type(0).clone())))
            .aggregates(approximate),
    ]
}

/// Checks the fractions, and gives an array type if they are an array.
fn shaped(call: &Call, element: T) -> Result<T> {
    let given = call.constant(1)?;
    let fractions = given.as_list().unwrap_or(std::slice::from_ref(&given));
    if given.is_null() {
        return Err(call.mismatch("UNEXPECTED_NULL", "The percentage must not be null."));
    }
    if fractions.iter().filter_map(Value::as_float).any(|fraction| !(0.0..=1.0).contains(&fraction)) {
        return Err(call.mismatch("VALUE_OUT_OF_RANGE", "The percentage must be between [0.0, 1.0]."));
    }
    Ok(if given.as_list().is_some() { T::array(element, false) } else { element })
}

/// Leaves the values, the fractions, a frequency of one, and whether the order descends.
fn ordered_type(call: &mut Call) -> Result<T> {
    let (key, descending) = take_sole_key(call)?;
    call.text = format!("{} WITHIN GROUP (ORDER BY {}{})", call.text, key.text, if descending { " DESC" } else { "" });
    call.args.insert(0, key.expr);
    call.texts.insert(0, key.text);
    call.expect(0, ADDABLE)?;
    call.args.extend([Expr::literal(1, T::Int), Expr::literal(descending, T::Boolean)]);
    shaped(call, widest_form(call.data_type(0)))
}

/// Which percentiles are wanted, and as what.
struct Wanted {
    fractions: Vec<f64>,
    output: T,
}

impl Wanted {
    fn of(aggregation: &Aggregation) -> Result<Wanted> {
        let fractions = match aggregation.constant(1)? {
            Value::List(fractions) => fractions.iter().map(|fraction| fraction.as_float().unwrap_or(0.0)).collect(),
            fraction => vec![fraction.as_float().unwrap_or(0.5)],
        };
        Ok(Wanted { fractions, output: aggregation.expr.data_type.clone() })
    }

    fn answer(&self, percentile: impl Fn(f64) -> f64) -> Result<Value> {
        match &self.output {
            _ if self.fractions.is_empty() => Ok(Value::Null),
            T::Array(element, _) => self
                .fractions
                .iter()
                .map(|x| from_double(percentile(*x), element))
                .collect::<Result<_>>()
                .map(Value::List),
            single => from_double(percentile(self.fractions[0]), single),
        }
    }
}

fn exact(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let (wanted, descending) = (Wanted::of(aggregation)?, aggregation.flag(3)?);
    folding(Exact { wanted, descending, interpolates: aggregation.name != "percentile_disc" }, aggregation)
}

struct Exact {
    wanted: Wanted,
    descending: bool,
    interpolates: bool,
}

impl Exact {
    /// Sorts the values, and adds up the frequencies of equal ones.
    fn compact(&self, values: &mut Vec<(f64, u64)>) {
        values.sort_by(|a, b| if self.descending { b.0.total_cmp(&a.0) } else { a.0.total_cmp(&b.0) });
        values.dedup_by(|later, kept| {
            let is_same = later.0.to_bits() == kept.0.to_bits();
            kept.1 += if is_same { later.1 } else { 0 };
            is_same
        });
    }
}

impl Fold for Exact {
    /// Values and their frequencies.
    type State = Vec<(f64, u64)>;
    type Rows = (ScalarBuffer<f64>, Option<ScalarBuffer<i64>>);
    const GROWS: bool = true;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        Ok((doubles(&args[0])?, args.get(2).map(integers).transpose()?))
    }

    fn add(&self, held: &mut Self::State, (values, frequencies): &Self::Rows, row: usize) -> Result<()> {
        if held.len() == held.capacity() && held.len() >= 1024 {
            self.compact(held);
            held.reserve(held.len());
        }
        match frequencies.as_ref().map_or(1, |frequencies| frequencies[row]) {
            0 => {}
            frequency @ 1.. => held.push((plain_nan(values[row]), frequency as u64)),
            negative => {
                let message = format!("A percentile's frequency must not be negative, but is {negative}.");
                return Err(crate::errors::illegal("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", message));
            }
        }
        Ok(())
    }

    fn merge(&self, held: &mut Self::State, later: Self::State) -> Result<()> {
        held.extend(later);
        Ok(())
    }

    fn result(&self, held: &mut Self::State) -> Result<Value> {
        self.compact(held);
        let running = held.iter().scan(0u64, |total, (_, frequency)| {
            *total = total.saturating_add(*frequency);
            Some(*total)
        });
        let running: Vec<_> = running.collect();
        let Some(&total) = running.last() else { return Ok(Value::Null) };
        let at = |rank: f64| held[running.partition_point(|seen| *seen <= rank as u64).min(held.len() - 1)].0;
        self.wanted.answer(|fraction| {
            if !self.interpolates {
                return at((total as f64 * fraction).ceil() - 1.0);
            }
            let rank = (total - 1) as f64 * fraction;
            let (low, high) = (at(rank.floor()), at(rank.ceil()));
            if low.to_bits() == high.to_bits() {
                low
            } else {
                (rank.ceil() - rank) * low + (rank - rank.floor()) * high
            }
        })
    }

    fn weight(held: &Self::State) -> usize {
        size_of_val(held.as_slice())
    }
}

fn approximate(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let error = 1.0 / aggregation.constant(2)?.as_int().unwrap_or(1) as f64;
    folding(Approximate { wanted: Wanted::of(aggregation)?, error }, aggregation)
}

struct Approximate {
    wanted: Wanted,
    error: f64,
}

impl Fold for Approximate {
    type State = Summary;
    type Rows = ScalarBuffer<f64>;
    const GROWS: bool = true;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        doubles(&args[0])
    }

    fn add(&self, summary: &mut Summary, values: &Self::Rows, row: usize) -> Result<()> {
        summary.insert(values[row], self.error);
        Ok(())
    }

    fn merge(&self, summary: &mut Summary, later: Summary) -> Result<()> {
        summary.merge(later, self.error);
        Ok(())
    }

    fn result(&self, summary: &mut Summary) -> Result<Value> {
        summary.compress(self.error);
        if summary.is_empty() { Ok(Value::Null) } else { self.wanted.answer(|x| summary.quantile(x, self.error)) }
    }

    fn weight(summary: &Summary) -> usize {
        summary.bytes()
    }
}
