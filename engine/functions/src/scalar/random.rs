//! Functions whose results depend on the partition, and on how many rows came before.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::coercion::wider_type_without_strings;
use crate::collection::arrays::rearrange;
use crate::errors::check_size;
use crate::prelude::*;
use crate::random::{MersenneTwister, XorShift};

pub(crate) fn functions() -> Vec<Function> {
    let seeded = |name, params| scalar(name, params).optional(1).nondeterministic();
    vec![
        seeded("rand", &[P::Any])
            .synonym(&["random"])
            .never_null()
            .rule(|call| seed(call, 0).map(|()| T::Double))
            .kernel(|args| {
                let mut generator = generator(args, XorShift::new)?;
                args.map(|_| Ok(generator.next_double().into()))
            }),
        seeded("randn", &[P::Any]).never_null().rule(|call| seed(call, 0).map(|()| T::Double)).kernel(|args| {
            let mut generator = generator(args, XorShift::new)?;
            args.map(|_| Ok(generator.next_gaussian().into()))
        }),
        seeded("uniform", &[P::Exactly(&P::Numeric), P::Exactly(&P::Numeric), P::Any]).rewrite(uniform),
        seeded("randstr", &[P::Int, P::Any]).never_null().rule(random_string_type).kernel(|args| {
            const ALPHABET: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
            let mut generator = generator(args, XorShift::new)?;
            args.map_text(|row, out| {
                out.extend(
                    (0..row.int(0)).map(|_| char::from(ALPHABET[(generator.next_int() % 62).unsigned_abs() as usize])),
                );
                Ok(true)
            })
        }),
        seeded("uuid", &[P::Any])
            .never_null()
            .notation(|_, _| "uuid()".into())
            .rule(|call| seed(call, 0).map(|()| T::String))
            .kernel(|args| {
                let mut generator = generator(args, MersenneTwister::new)?;
                args.map_text(|_, out| {
                    let bits = u128::from(generator.next_long()) << 64 | u128::from(generator.next_long());
                    let uuid = uuid::Builder::from_random_bytes(bits.to_be_bytes()).into_uuid();
                    out.push_str(uuid.hyphenated().encode_lower(&mut uuid::Uuid::encode_buffer()));
                    Ok(true)
                })
            }),
        seeded("shuffle", &[P::Array, P::Any])
            .notation(|_, args| format!("shuffle({})", args[0]))
            .rule(|call| seed(call, 1).map(|()| call.data_type(0).clone()))
            .kernel(|args| {
                let mut generator = generator(args, MersenneTwister::new)?;
                rearrange(args, &mut |_, _, picks| {
                    (0..picks.len())
                        .for_each(|place| picks.swap(place, generator.next_below(place as u32 + 1) as usize));
                })
            }),
        scalar("spark_partition_id", &[])
            .nondeterministic()
            .upper_case()
            .returns(T::Int)
            .row(|row| Ok(i64::from(row.partition).into())),
        scalar("monotonically_increasing_id", &[]).nondeterministic().returns(T::Long).kernel(|args| {
            let next = args.prepared(|| Ok(AtomicI64::new(i64::from(args.partition) << 33)))?;
            let first = next.fetch_add(args.rows as i64, Ordering::Relaxed);
            args.map(|row| Ok((first + row.index as i64).into()))
        }),
    ]
}

/// Makes the last argument, at `index`, a literal seed: a new one if none was given.
fn seed(call: &mut Call, index: usize) -> Result<()> {
    let seed = match call.args.get(index).map(|seed| &seed.data_type) {
        None => rand::random(),
        Some(T::Int | T::Long | T::Null) => {
            let unfoldable = || {
                Error::analysis(
                    "SEED_EXPRESSION_IS_UNFOLDABLE",
                    format!("The seed of `{}` must be constant.", call.name),
                )
            };
            call.args[index].constant(call.conf)?.ok_or_else(unfoldable)?.as_int().unwrap_or(0)
        }
        Some(_) => return Err(call.unexpected_type(index, P::OneOf(&[P::Int, P::Long]))),
    };
    call.args.truncate(index);
    call.args.push(Expr::literal(seed, T::Long));
    Ok(())
}

fn generator<'a, G: Send + 'static>(args: &Args<'a>, new: fn(i64) -> G) -> Result<MutexGuard<'a, G>> {
    let seed = args.row(0).int(args.count() - 1).wrapping_add(args.partition.into());
    Ok(args.prepared(|| Ok(Mutex::new(new(seed))))?.lock().unwrap_or_else(PoisonError::into_inner))
}

fn uniform(call: &mut Call) -> Result<Expr> {
    let has_null = call.constant(0)?.is_null() | call.constant(1)?.is_null();
    seed(call, 2)?;
    let result = match (call.data_type(0), call.data_type(1)) {
        (T::Float, other) | (other, T::Float) if *other != T::Double => T::Float,
        (low, high) => wider_type_without_strings(low, high, call.conf).unwrap_or(T::Double),
    };
    if has_null {
        return Ok(Expr::literal(Value::Null, T::Null));
    }
    (0..2).try_for_each(|index| call.cast(index, &T::Double))?;
    let (low, width) = (call.args[0].clone(), call.invoke("-", [call.args[1].clone(), call.args[0].clone()])?);
    let offset = call.invoke("*", [width, call.invoke("rand", [call.args[2].clone()])?])?;
    Ok(Expr { nullable: false, ..crate::coerce(call.invoke("+", [low, offset])?, &result, call.conf)? })
}

fn random_string_type(call: &mut Call) -> Result<T> {
    let length = usize::try_from(call.constant(0)?.as_int().unwrap_or(0));
    check_size(length.map_err(|_| {
        crate::errors::runtime("INVALID_PARAMETER_VALUE.LENGTH", "`length` in `randstr` must not be negative.")
    })?)?;
    seed(call, 1).map(|()| T::String)
}
