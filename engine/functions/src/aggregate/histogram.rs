//! `histogram_numeric`: the streaming histogram of Ben-Haim and Tom-Tov.

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;
use serde::{Deserialize, Serialize};

use super::fold::{doubles, from_double};
use super::percentile::MEASURABLE;
use super::{Accumulator, Aggregation, Fold, folding};
use crate::prelude::*;
use crate::random::JavaRandom;
use crate::table::aggregate;

/// Breaks ties between equally near bins as Spark does.
const TIE_SEED: i64 = 31183;

pub(super) fn functions() -> Vec<Function> {
    vec![aggregate("histogram_numeric", &[MEASURABLE, P::Int]).rule(histogram_type).aggregates(binning)]
}

fn histogram_type(call: &mut Call) -> Result<T> {
    call.constant_in(1, 2..=i32::MAX.into())?;
    let bin = [Field::new("x", call.data_type(0).clone(), true), Field::new("y", T::Double, true)];
    Ok(T::array(T::structure(bin), true))
}

fn binning(aggregation: &Aggregation) -> Result<Box<dyn Accumulator>> {
    let most = aggregation.constant(1)?.as_int().unwrap_or(2) as usize;
    folding(Binning { most, input: aggregation.args[0].data_type.clone() }, aggregation)
}

struct Binning {
    most: usize,
    input: T,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Histogram {
    /// Centres and heights, in order.
    bins: Vec<(f64, f64)>,
    #[serde(skip)]
    ties: Option<JavaRandom>,
}

impl Histogram {
    /// Merges the nearest bins until few enough are left.
    fn trim(&mut self, most: usize) {
        let random = self.ties.get_or_insert_with(|| JavaRandom::new(TIE_SEED));
        while self.bins.len() > most {
            let (mut nearest, mut least, mut ties) = (0, self.bins[1].0 - self.bins[0].0, 1.0);
            for (place, pair) in self.bins.windows(2).enumerate().skip(1) {
                let distance = pair[1].0 - pair[0].0;
                if distance < least {
                    (nearest, least, ties) = (place, distance, 1.0);
                } else if distance == least {
                    ties += 1.0;
                    nearest = if random.next_double() <= 1.0 / ties { place } else { nearest };
                }
            }
            let (right, left) = (self.bins.remove(nearest + 1), &mut self.bins[nearest]);
            let height = left.1 + right.1;
            *left = (left.0 * (left.1 / height) + right.0 / height * right.1, height);
        }
    }
}

impl Fold for Binning {
    type State = Histogram;
    type Rows = ScalarBuffer<f64>;
    const GROWS: bool = true;

    fn rows(&self, args: &[ArrayRef]) -> Result<Self::Rows> {
        doubles(&args[0])
    }

    fn add(&self, histogram: &mut Histogram, values: &Self::Rows, row: usize) -> Result<()> {
        let place = histogram.bins.partition_point(|(centre, _)| *centre < values[row]);
        match histogram.bins.get_mut(place) {
            Some((centre, height)) if *centre == values[row] => *height += 1.0,
            _ => histogram.bins.insert(place, (values[row], 1.0)),
        }
        histogram.trim(self.most);
        Ok(())
    }

    fn merge(&self, histogram: &mut Histogram, later: Histogram) -> Result<()> {
        histogram.bins.extend(later.bins);
        histogram.bins.sort_by(|a, b| a.0.total_cmp(&b.0));
        histogram.trim(self.most);
        Ok(())
    }

    fn result(&self, histogram: &mut Histogram) -> Result<Value> {
        let bin = |(centre, height): &(f64, f64)| Ok(vec![from_double(*centre, &self.input)?, (*height).into()].into());
        let bins = histogram.bins.iter().map(bin).collect::<Result<Vec<Value>>>()?;
        Ok((!bins.is_empty()).then_some(bins).into())
    }

    fn weight(histogram: &Histogram) -> usize {
        size_of_val(histogram.bins.as_slice())
    }
}
