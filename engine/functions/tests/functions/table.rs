//! What holds for every row of the table.

use std::panic::{AssertUnwindSafe, catch_unwind};

use itertools::Itertools;
use kindling_functions::table::Param;
use kindling_functions::{Expr, Function, FunctionKind, call, table};
use kindling_types::{DataType as T, Error, Field, Value};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::support::Input;

const ROWS: usize = 3;

#[test]
fn no_name_has_two_rows() {
    assert_eq!(table().iter().flat_map(Function::names).duplicates().collect_vec(), [""; 0]);
}

#[test]
fn awkward_arguments_give_a_well_formed_result_or_a_users_error() {
    let mut random = StdRng::seed_from_u64(1);
    let mut faults = Vec::new();
    for function in table().iter().filter(|row| row.kind == FunctionKind::Scalar && !row.hidden) {
        for _ in 0..150 {
            let mut input = Input::default();
            input.conf.ansi = random.random_bool(0.7);
            input.column(T::Int, [0; ROWS]);
            let (args, shown) = arguments(function, &mut input, &mut random);
            let outcome = catch_unwind(AssertUnwindSafe(|| check(function, args, &input)));
            if let Some(fault) = outcome.unwrap_or(Some("it panicked".into())) {
                faults.push(format!("{}({}): {fault}", function.name, shown.join(", ")));
                break;
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn check(function: &Function, args: Vec<Expr>, input: &Input) -> Option<String> {
    match call(function.name, args, &input.conf).and_then(|expr| Ok((input.array(&expr)?, expr))) {
        Err(Error::Internal(message)) => Some(message),
        Err(_) => None,
        Ok((array, _)) if array.len() != ROWS => Some(format!("{} rows", array.len())),
        Ok((array, expr)) if *array.data_type() != expr.data_type.to_arrow() => {
            Some(format!("a {}", array.data_type()))
        }
        Ok((array, expr)) => (!expr.nullable && array.logical_null_count() > 0).then(|| "a null".into()),
    }
}

fn arguments(function: &Function, input: &mut Input, random: &mut StdRng) -> (Vec<Expr>, Vec<String>) {
    let most = function.params.len().max(function.required) + if function.variadic { 2 } else { 0 };
    let (types, mut previous) = (types(), T::Int);
    let count = random.random_range(function.required..=most);
    let argument = |index: usize| {
        let param = function.params.get(index).or(function.params.last()).unwrap_or(&Param::Any);
        let fitting = types.iter().filter(|x| param.accepts(x)).collect_vec();
        let data_type = match random.random_range(0..10) {
            0..4 if param.accepts(&previous) => &previous,
            0..9 if !fitting.is_empty() => fitting.choose(random).unwrap(),
            _ => types.choose(random).unwrap(),
        };
        previous = data_type.clone();
        let values = [(); ROWS].map(|()| value(&previous, random));
        match random.random_bool(0.4) {
            true => (Expr::literal(values[0].clone(), previous.clone()), format!("{previous} {:?}", values[0])),
            false => (input.column(previous.clone(), values.clone()), format!("{previous} {values:?}")),
        }
    };
    (0..count).map(argument).unzip()
}

fn types() -> Vec<T> {
    let pair = T::structure([Field::new("a", T::Int, true), Field::new("b", T::String, true)]);
    let elements = [T::Int, T::String, T::Float, T::Null, T::array(T::Int, true), pair.clone()];
    let flat =
        "void,boolean,tinyint,smallint,int,bigint,float,double,decimal,string,binary,date,timestamp,timestamp_ntz";
    let others =
        [T::Decimal(38, 0), T::Decimal(38, 38), T::Time(6), T::YearMonthInterval(0, 1), T::DayTimeInterval(0, 3)];
    let nested = [T::CalendarInterval, T::map(T::String, T::Int, true), pair];
    let flat = flat.split(',').map(|name| T::parse(name).unwrap());
    flat.chain(others).chain(nested).chain(elements.map(|element| T::array(element, true))).collect()
}

fn value(data_type: &T, random: &mut StdRng) -> Value {
    const TEXTS: &str =
        "|a|한글 😀| |-1|1.5|%s|%|$1|\\|(a*)|,|9,9.0|2024-02-29|yyyy|day|UTC|{\"a\":[1]}|$.a|a int|<a/>|utf-8|é%é";
    let mut int = |most: i64| Value::Int(*[0, 1, -1, 2, 3, 12, -40, most, -most - 1].choose(random).unwrap());
    let value = match data_type {
        T::Null => Value::Null,
        T::Byte => int(i8::MAX.into()),
        T::Short => int(i16::MAX.into()),
        T::Int | T::Date | T::YearMonthInterval(..) => int(i32::MAX.into()),
        T::Boolean => random.random::<bool>().into(),
        T::Time(_) => (*[0, 86_399_999_999_000i64].choose(random).unwrap()).into(),
        T::Float | T::Double => {
            (*[0.0, -0.0, 2.5, -1.0, f32::MAX.into(), f64::NAN, f64::INFINITY].choose(random).unwrap()).into()
        }
        T::Decimal(precision, _) => {
            Value::Decimal(*[0, 5, -15, 10i128.pow((*precision).into()) - 1].choose(random).unwrap())
        }
        T::String => (*TEXTS.split('|').collect_vec().choose(random).unwrap()).into(),
        T::Binary => Value::Binary((0..random.random_range(0..20)).map(|_| random.random()).collect()),
        T::CalendarInterval => Value::Interval(random.random_range(-2..3), random.random_range(-2..3), 0),
        T::Array(element, _) => Value::List((0..random.random_range(0..4)).map(|_| value(element, random)).collect()),
        T::Map(..) => Value::List(
            ["a", ""][random.random_range(0..3)..]
                .iter()
                .map(|key| vec![(*key).into(), value(&T::Int, random)].into())
                .collect(),
        ),
        T::Struct(fields) => Value::List(fields.iter().map(|field| value(&field.data_type, random)).collect()),
        _ => int(i64::MAX),
    };
    if random.random_bool(0.1) { Value::Null } else { value }
}
