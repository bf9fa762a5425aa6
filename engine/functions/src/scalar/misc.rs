//! Assertions, casts written as calls, and the checks made on values that are stored in a table.

use crate::cast::convert;
use crate::errors::{arithmetic, runtime};
use crate::prelude::*;
use crate::{CastMode, coerce};

const CASTS: [(&str, T); 13] = [
    ("boolean", T::Boolean),
    ("tinyint", T::Byte),
    ("smallint", T::Short),
    ("int", T::Int),
    ("bigint", T::Long),
    ("float", T::Float),
    ("double", T::Double),
    ("decimal", T::Decimal(10, 0)),
    ("date", T::Date),
    ("time", T::Time(6)),
    ("timestamp", T::Timestamp),
    ("binary", T::Binary),
    ("string", T::String),
];

pub(crate) fn functions() -> Vec<Function> {
    let casts = CASTS.map(|(name, _)| {
        scalar(name, &[P::Any]).notation(|_, args| args[0].clone()).rewrite(|call| {
            let target = CASTS.into_iter().find(|(name, _)| *name == call.name).map_or(T::Null, |(_, target)| target);
            coerce(call.args.remove(0), &target, call.conf)
        })
    });
    let others = [
        scalar("typeof", &[P::Any]).rewrite(|call| Ok(Expr::literal(call.data_type(0).to_string(), T::String))),
        scalar("unwrap_udt", &[P::Any]).rewrite(|call| match call.data_type(0).clone() {
            T::UserDefined(udt) => coerce(call.args.remove(0), &udt.sql_type, call.conf),
            _ => Err(call.mismatch("UNEXPECTED_INPUT_TYPE", "`unwrap_udt` takes a user-defined type.")),
        }),
        scalar("version", &[]).rewrite(|_| Ok(Expr::literal("4.3.0 kindling", T::String))),
        scalar("raise_error", &[P::String])
            .returns(T::Null)
            .sees_nulls()
            .nullable()
            .row(|row| Err(runtime("USER_RAISED_EXCEPTION", if row.is_null(0) { "null" } else { row.str(0) }))),
        scalar("assert_true", &[P::Boolean, P::String]).optional(1).rewrite(|call| {
            if call.args.len() == 1 {
                let message = format!("'{}' is not true!", call.texts[0]);
                call.text = format!("assert_true({}, {message})", call.texts[0]);
                call.args.push(Expr::literal(message, T::String));
            }
            let failure = call.invoke("raise_error", [call.args[1].clone()])?;
            call.invoke("if", [call.args[0].clone(), Expr::literal(Value::Null, T::Null), failure])
        }),
        scalar("assertnotnull", &[P::Any, P::String]).hidden().never_null().kernel(|args| match args.array(0)? {
            values if values.logical_null_count() == 0 => Ok(values),
            _ => Err(runtime(
                "NOT_NULL_ASSERT_VIOLATION",
                format!("NULL value appeared in non-nullable field: {}", args.row(0).str(1)),
            )),
        }),
        scalar("checkoverflowintableinsert", &[P::Any, P::String]).hidden().kernel(|args| {
            let (from, to) = (args.data_type(0), args.result_type());
            convert(&args.array(0)?, from, to, CastMode::Ansi, args.conf).map_err(|_| {
                let message = format!(
                    "A \"{}\" value overflows the \"{}\" column `{}`.",
                    from.sql(),
                    to.sql(),
                    args.row(0).str(1)
                );
                arithmetic("CAST_OVERFLOW_IN_TABLE_INSERT", message)
            })
        }),
        scalar("check_lengths", &[P::Any, P::String]).hidden().kernel(|args| {
            let declared =
                args.prepared(|| T::from_json(&serde_json::from_str(args.row(0).str(1)).map_err(Error::internal)?))?;
            args.map(|row| check_lengths(&row.value(0), declared))
        }),
    ];
    let refused = [
        "java_method",
        "reflect",
        "try_reflect",
        "from_avro",
        "to_avro",
        "schema_of_avro",
        "from_protobuf",
        "to_protobuf",
        "approx_top_k",
        "approx_top_k_accumulate",
        "approx_top_k_combine",
        "approx_top_k_estimate",
    ];
    let spatial = ["st_asbinary", "st_geogfromwkb", "st_geomfromwkb", "st_setsrid", "st_srid"];
    casts.into_iter().chain(others).chain(refused.into_iter().chain(spatial).map(|name| scalar(name, &[]))).collect()
}

/// Trailing spaces past a declared length are dropped, and a `char` is padded to its length.
fn check_lengths(value: &Value, declared: &T) -> Result<Value> {
    let each = |values: &[Value], types: &mut dyn Iterator<Item = &T>| {
        values
            .iter()
            .zip(types)
            .map(|(value, declared)| check_lengths(value, declared))
            .collect::<Result<_>>()
            .map(Value::List)
    };
    match (value, declared) {
        (Value::String(text), T::Char(limit) | T::Varchar(limit)) => {
            if text.trim_end_matches(' ').chars().count() > *limit as usize {
                return Err(runtime(
                    "EXCEED_LIMIT_LENGTH",
                    format!("Exceeds char/varchar type length limitation: {limit}."),
                ));
            }
            let padding = std::iter::repeat(' ').take_while(|_| matches!(declared, T::Char(_)));
            Ok(text.chars().chain(padding).take(*limit as usize).collect::<String>().into())
        }
        (Value::List(values), T::Array(element, _)) => each(values, &mut std::iter::repeat(&**element)),
        (Value::List(values), T::Struct(fields)) => each(values, &mut fields.iter().map(|field| &field.data_type)),
        (Value::List(entries), T::Map(key, value, _)) => {
            let entry = T::structure([key, value].map(|part| Field::new("", (**part).clone(), true)));
            each(entries, &mut std::iter::repeat(&entry))
        }
        _ => Ok(value.clone()),
    }
}
