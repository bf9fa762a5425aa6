//! Numbers as Java writes and reads them.

use kindling_types::number::*;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

fn written(write: impl FnOnce(&mut String)) -> String {
    let mut text = String::new();
    write(&mut text);
    text
}

#[test]
fn doubles_have_an_exponent_outside_the_middle_range() {
    let cases =
        [(1e7, "1.0E7"), (9999999.0, "9999999.0"), (0.001, "0.001"), (-2.5e-4, "-2.5E-4"), (1.25e300, "1.25E300")];
    for (value, text) in cases {
        assert_eq!(written(|out| write_double(out, value)), text);
    }
}

#[test]
fn doubles_and_decimals_read_back_as_they_were() {
    let mut random = StdRng::seed_from_u64(1);
    for _ in 0..5000 {
        let double = f64::from_bits(random.random::<u64>() >> 2);
        assert_eq!(parse_double(&written(|out| write_double(out, double))), Some(double));
        let (unscaled, scale) = (random.random::<i128>() >> random.random_range(2..128), random.random_range(0..=38));
        for write in [write_decimal, write_decimal_scientific] {
            assert_eq!(parse_decimal(&written(|out| write(out, unscaled, scale)), 38, scale), Ok(unscaled));
        }
    }
}

#[test]
fn only_javas_spellings_of_doubles_are_read() {
    assert_eq!(
        [" 1.5d ", "0x1.8p1", "-.5", "inf", "1e", "", "1_0"].map(parse_double),
        [Some(1.5), Some(3.0), Some(-0.5), None, None, None, None]
    );
}

#[test]
fn decimals_round_half_up_before_their_precision_is_checked() {
    let parsed = ["9.994", "9.995", "-0.005", "1e-999999999", "1e999999999", "."].map(|text| parse_decimal(text, 3, 2));
    let (overflow, malformed) = (Err(DecimalError::Overflow), Err(DecimalError::Malformed));
    assert_eq!(parsed, [Ok(999), overflow, Ok(-1), Ok(0), overflow, malformed]);
}
