//! Variance, shape, covariance and regression, by the one-pass updates of Welford, Chan and Pébay. The order of the
//! operations decides the last digits, which `show()` prints.

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;
use serde::{Deserialize, Serialize};

use super::fold::doubles;
use super::{Accumulator, Aggregation, Fold, folding};
use crate::prelude::*;
use crate::table::aggregate;

pub(super) fn functions() -> Vec<Function> {
    let single = |name| aggregate(name, &[P::Double]).aggregates(of_one);
    let paired = |name| aggregate(name, &[P::Double, P::Double]).aggregates(of_two);
    let mut rows = vec![single("stddev_samp").alias(&["stddev", "std"]), single("var_samp").alias(&["variance"])];
    rows.extend(["stddev_pop", "var_pop", "skewness", "kurtosis"].map(single));
    rows.extend(["corr", "covar_pop", "covar_samp"].map(paired));
    rows.extend(["regr_r2", "regr_slope", "regr_intercept", "regr_sxx", "regr_syy", "regr_sxy"].map(paired));
    rows
}

/// `None` where the divisor is zero.
fn ratio(dividend: f64, divisor: f64) -> Option<f64> {
    (divisor != 0.0).then(|| dividend / divisor)
}

fn of_one(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let statistic: fn(&Moments) -> Option<f64> = match aggregation.name {
        "var_pop" => |x| ratio(x.m2, x.n),
        "var_samp" => |x| ratio(x.m2, x.n - 1.0),
        "stddev_pop" => |x| ratio(x.m2, x.n).map(f64::sqrt),
        "stddev_samp" => |x| ratio(x.m2, x.n - 1.0).map(f64::sqrt),
        "skewness" => |x| ratio(x.n.sqrt() * x.m3, (x.m2 * x.m2 * x.m2).sqrt()),
        _ => |x| ratio(x.n * x.m4, x.m2 * x.m2).map(|peak| peak - 3.0),
    };
    folding(OfOne { statistic, needs_shape: matches!(aggregation.name, "skewness" | "kurtosis") }, aggregation)
}

/// Sums of powers of the distance from the mean.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Moments {
    n: f64,
    mean: f64,
    m2: f64,
    m3: f64,
    m4: f64,
}

struct OfOne {
    statistic: fn(&Moments) -> Option<f64>,
    needs_shape: bool,
}

impl Fold for OfOne {
    type State = Moments;
    type Rows = ScalarBuffer<f64>;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        doubles(&args[0])
    }

    #[inline(always)]
    fn add(&self, x: &mut Moments, values: &Self::Rows, row: usize) -> Result<()> {
        x.n += 1.0;
        let gap = values[row] - x.mean;
        let step = gap / x.n;
        x.mean += step;
        x.m2 += gap * (gap - step);
        if self.needs_shape {
            let (gap2, step2) = (gap * gap, step * step);
            x.m3 = x.m3 - 3.0 * step * x.m2 + gap * (gap2 - step2);
            x.m4 = x.m4 - 4.0 * step * x.m3 - 6.0 * step2 * x.m2 + gap * (gap * gap2 - step * step2);
        }
        Ok(())
    }

    fn merge(&self, state: &mut Moments, b: Moments) -> Result<()> {
        let (a, n, gap) = (*state, state.n + b.n, b.mean - state.mean);
        let step = ratio(gap, n).unwrap_or(0.0);
        *state = Moments {
            n,
            mean: a.mean + step * b.n,
            m2: a.m2 + b.m2 + gap * step * a.n * b.n,
            m3: a.m3 + b.m3 + step * step * gap * a.n * b.n * (a.n - b.n) + 3.0 * step * (a.n * b.m2 - b.n * a.m2),
            m4: a.m4
                + b.m4
                + step * step * step * gap * a.n * b.n * (a.n * a.n - a.n * b.n + b.n * b.n)
                + 6.0 * step * step * (a.n * a.n * b.m2 + b.n * b.n * a.m2)
                + 4.0 * step * (a.n * b.m3 - b.n * a.m3),
        };
        Ok(())
    }

    fn result(&self, moments: &mut Moments) -> Result<Value> {
        Ok((self.statistic)(moments).filter(|_| moments.n > 0.0).into())
    }
}

fn of_two(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    // The `regr_` functions take the dependent variable first. Those that fit a line swap it to second place.
    let swaps = matches!(aggregation.name, "regr_slope" | "regr_intercept");
    let statistic: fn(&CoMoments) -> Option<f64> = match aggregation.name {
        "corr" => |x| ratio(x.ab, (x.aa * x.bb).sqrt()),
        "covar_pop" => |x| ratio(x.ab, x.n),
        "covar_samp" => |x| ratio(x.ab, x.n - 1.0),
        "regr_r2" => |x| (x.bb != 0.0).then(|| ratio(x.ab, (x.aa * x.bb).sqrt()).map_or(1.0, |r| r * r)),
        "regr_slope" => |x| ratio(x.ab, x.aa),
        "regr_intercept" => |x| ratio(x.ab, x.aa).map(|slope| x.mean_b - slope * x.mean_a),
        "regr_sxx" => |x| Some(x.bb),
        "regr_syy" => |x| Some(x.aa),
        _ => |x| Some(x.ab),
    };
    folding(OfTwo { statistic, swaps, correlates: matches!(aggregation.name, "corr" | "regr_r2") }, aggregation)
}

/// Sums of products of the distances from the means.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct CoMoments {
    n: f64,
    mean_a: f64,
    mean_b: f64,
    aa: f64,
    ab: f64,
    bb: f64,
}

struct OfTwo {
    statistic: fn(&CoMoments) -> Option<f64>,
    swaps: bool,
    /// A correlation rounds its sums of squares differently from a variance.
    correlates: bool,
}

impl Fold for OfTwo {
    type State = CoMoments;
    type Rows = [ScalarBuffer<f64>; 2];

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        Ok([doubles(&args[usize::from(self.swaps)])?, doubles(&args[usize::from(!self.swaps)])?])
    }

    #[inline(always)]
    fn add(&self, x: &mut CoMoments, [a, b]: &Self::Rows, row: usize) -> Result<()> {
        let (a, b) = (a[row], b[row]);
        let (gap_a, gap_b) = (a - x.mean_a, b - x.mean_b);
        x.n += 1.0;
        x.mean_a += gap_a / x.n;
        x.mean_b += gap_b / x.n;
        x.aa += gap_a * if self.correlates { a - x.mean_a } else { gap_a - gap_a / x.n };
        x.ab += gap_a * (b - x.mean_b);
        x.bb += gap_b * if self.correlates { b - x.mean_b } else { gap_b - gap_b / x.n };
        Ok(())
    }

    fn merge(&self, state: &mut CoMoments, y: CoMoments) -> Result<()> {
        let (x, n) = (*state, state.n + y.n);
        let (gap_a, gap_b) = (y.mean_a - x.mean_a, y.mean_b - x.mean_b);
        let (step_a, step_b) = (ratio(gap_a, n).unwrap_or(0.0), ratio(gap_b, n).unwrap_or(0.0));
        // Next to no rows, an overflow must not turn into NaN.
        let between = |product: f64| if x.n * y.n == 0.0 && !self.correlates { 0.0 } else { product * x.n * y.n };
        *state = CoMoments {
            n,
            mean_a: x.mean_a + step_a * y.n,
            mean_b: x.mean_b + step_b * y.n,
            aa: x.aa + y.aa + between(gap_a * step_a),
            ab: x.ab + y.ab + gap_a * step_b * x.n * y.n,
            bb: x.bb + y.bb + between(gap_b * step_b),
        };
        Ok(())
    }

    fn result(&self, moments: &mut CoMoments) -> Result<Value> {
        Ok((self.statistic)(moments).filter(|_| moments.n > 0.0).into())
    }
}
