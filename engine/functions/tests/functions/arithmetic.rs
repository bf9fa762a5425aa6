//! The quick paths of arithmetic agree with exact arithmetic.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use kindling_types::{DataType as T, Value};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::support::{Input, int};

#[test]
fn decimals_round_half_up_and_overflow_at_their_precision() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..2000 {
        let mut input = Input::default();
        input.conf.ansi = false;
        let [(left, a), (right, b)] = [(); 2].map(|()| {
            let precision = random.random_range(1..=38);
            let (scale, digits) = (random.random_range(0..=precision), random.random_range(1..=precision));
            let unscaled = random.random_range(1..10i128.pow(digits.into())) * if random.random() { 1 } else { -1 };
            (
                input.column(T::Decimal(precision, scale), [Value::Decimal(unscaled)]),
                BigDecimal::new(unscaled.into(), scale.into()),
            )
        });
        for (name, exact) in [("+", &a + &b), ("-", &a - &b), ("*", &a * &b), ("/", &a / &b)] {
            let expr = input.call(name, &[&left, &right]);
            let T::Decimal(precision, scale) = expr.data_type else { panic!("{expr} is not a decimal") };
            let (rounded, _) = exact.with_scale_round(scale.into(), RoundingMode::HalfUp).into_bigint_and_scale();
            let expected = rounded.to_i128().filter(|unscaled| unscaled.abs() < 10i128.pow(precision.into()));
            assert_eq!(input.values(&expr).unwrap(), [expected.map(Value::Decimal).into()], "{a} {name} {b}");
        }
    }
}

#[test]
fn long_products_fail_exactly_when_they_overflow() {
    let mut random = StdRng::seed_from_u64(2);
    for _ in 0..2000 {
        let shift = random.random_range(0..60);
        let (a, b) = (random.random::<i64>() >> shift, random.random::<i64>() >> (random.random_range(60..64) - shift));
        let mut input = Input::default();
        let (left, right) = (input.column(T::Long, [a]), input.column(T::Long, [b]));
        assert_eq!(
            input.values(&input.call("*", &[&left, &right])).ok(),
            a.checked_mul(b).map(|product| vec![product.into()])
        );
    }
}

#[test]
fn doubles_round_as_they_are_spelled() {
    let mut random = StdRng::seed_from_u64(3);
    for (name, mode) in [("round", RoundingMode::HalfUp), ("bround", RoundingMode::HalfEven)] {
        let spelled: Vec<_> = (0..2000)
            .map(|_| BigDecimal::new((random.random::<i64>() >> random.random_range(16..60)).into(), 3))
            .collect();
        let double = |value: &BigDecimal| Value::Float(value.to_string().parse().unwrap());
        let mut input = Input::default();
        let column = input.column(T::Double, spelled.iter().map(double));
        let expected: Vec<_> = spelled.iter().map(|value| double(&value.with_scale_round(2, mode))).collect();
        assert_eq!(input.values(&input.call(name, &[&column, &int(2)])).unwrap(), expected);
    }
}
