//! Distances and norms of arrays of floats.

use crate::errors::runtime;
use crate::prelude::*;

const VECTOR: P = P::ArrayOf(&P::Float);

pub(crate) fn functions() -> Vec<Function> {
    let pair = |name| scalar(name, &[P::Any, P::Any]).rule(|call| typed(call, T::Float)).nullable();
    let normed = |name| scalar(name, &[P::Any, P::Float]).defaults(&["2.0"]).nullable();
    vec![
        pair("vector_inner_product").row(|row| of_pair(row, |a, b| Some(dot(a, b)))),
        pair("vector_l2_distance")
            .row(|row| of_pair(row, |a, b| Some(sum(a.iter().zip(b).map(|(a, b)| (a - b) * (a - b))).sqrt()))),
        pair("vector_cosine_similarity").row(|row| {
            of_pair(row, |a, b| {
                Some((dot(a, a) * dot(b, b)).sqrt()).filter(|norms| *norms != 0.0).map(|norms| dot(a, b) / norms)
            })
        }),
        normed("vector_norm").rule(|call| typed(call, T::Float)).row(|row| Ok(norm(row)?.map(|(_, norm)| norm).into())),
        normed("vector_normalize").rule(|call| typed(call, T::array(T::Float, true))).row(|row| {
            let scalable = norm(row)?.filter(|(vector, norm)| vector.is_empty() || *norm != 0.0);
            Ok(scalable.map(|(vector, norm)| vector.iter().map(|x| (x / norm).into()).collect::<Vec<Value>>()).into())
        }),
    ]
}

/// A vector takes no cast, not even from an untyped null.
fn typed(call: &Call, result: T) -> Result<T> {
    let misfit = (0..2).find(|index| call.function.params[*index] == P::Any && !VECTOR.accepts(call.data_type(*index)));
    misfit.map_or(Ok(result), |index| Err(call.unexpected_type(index, VECTOR)))
}

/// `None` if an element is null.
fn vector(row: &Row, arg: usize) -> Option<Vec<f64>> {
    row.list(arg).iter().map(Value::as_float).collect()
}

fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    terms.fold(0.0, |sum, term| sum + term)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum(a.iter().zip(b).map(|(a, b)| a * b))
}

fn of_pair(row: &Row, measure: fn(&[f64], &[f64]) -> Option<f64>) -> Result<Value> {
    let (left, right) = (row.list(0).len(), row.list(1).len());
    if left != right {
        let message = format!("The vectors of `{}` must have one dimension, not {left} and {right}.", row.name);
        return Err(runtime("VECTOR_DIMENSION_MISMATCH", message));
    }
    Ok(vector(row, 0).zip(vector(row, 1)).and_then(|(a, b)| measure(&a, &b)).into())
}

fn norm(row: &Row) -> Result<Option<(Vec<f64>, f64)>> {
    let measure: fn(&[f64]) -> f64 = match row.float(1) {
        1.0 => |vector| sum(vector.iter().map(|x| x.abs())),
        2.0 => |vector| dot(vector, vector).sqrt(),
        f64::INFINITY => |vector| vector.iter().fold(0.0, |most, x| x.abs().max(most)),
        _ => return Err(runtime("INVALID_VECTOR_NORM_DEGREE", "The degree of a norm must be 1.0, 2.0 or infinity.")),
    };
    Ok(vector(row, 0).map(|vector| (vector.clone(), measure(&vector))))
}
