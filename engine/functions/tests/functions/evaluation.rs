//! Which rows an expression is evaluated for.

use kindling_types::DataType as T;

use crate::support::{Input, int, text, values};

#[test]
fn a_branch_runs_only_for_its_rows() {
    let mut input = Input::default();
    let x = input.column(T::Int, [Some(4), Some(0), None, Some(2)]);
    let (quotient, is_zero) = (input.call("div", &[&int(8), &x]), input.call("=", &[&x, &int(0)]));
    assert_eq!(input.values(&quotient).unwrap_err().condition(), Some("DIVIDE_BY_ZERO"));
    assert_eq!(
        input.values(&input.call("when", &[&is_zero, &int(-1), &quotient])),
        values([Some(2), Some(-1), None, Some(4)])
    );
    let is_large = input.call(">", &[&quotient, &int(3)]);
    assert_eq!(
        input.values(&input.call("or", &[&is_zero, &is_large])),
        values([Some(false), Some(true), None, Some(true)])
    );
    assert_eq!(input.values(&input.call("coalesce", &[&x, &quotient])), values([Some(4), Some(0), None, Some(2)]));
}

#[test]
fn a_null_argument_spares_those_after_it() {
    let mut input = Input::default();
    let (x, digits) = (input.column(T::Int, [Some(1), None]), input.column(T::String, ["2", "x"]));
    assert_eq!(input.values(&input.call("+", &[&x, &input.call("int", &[&digits])])), values([Some(3), None]));
}

#[test]
fn a_long_in_list_is_unknown_where_it_holds_null() {
    let mut input = Input::default();
    let x = input.column(T::Int, [Some(3), Some(99), None]);
    let mut args: Vec<_> = [x].into_iter().chain((0..20).map(int)).collect();
    assert_eq!(
        input.values(&input.call("in", &args.iter().collect::<Vec<_>>())),
        values([Some(true), Some(false), None])
    );
    args.push(input.call("nullif", &[&int(1), &int(1)]));
    assert_eq!(input.values(&input.call("in", &args.iter().collect::<Vec<_>>())), values([Some(true), None, None]));
}

#[test]
fn a_result_too_large_for_memory_is_refused() {
    let input = Input::default();
    for name in ["repeat", "lpad", "array_repeat"] {
        let outcome = input.array(&input.call(name, &[&text("ab"), &int(2_000_000_000)]));
        assert!(matches!(outcome, Err(kindling_types::Error::Limit(_))), "{name}");
    }
}
