//! `a.b`, `a[0]` and `m[k]`.

use std::sync::Arc;

use itertools::Itertools;
use kindling_types::{DataType as T, Error, Field, Result, SqlConf, Value};

use crate::{Expr, Invocation, Op, Term, resolve};

/// A struct's field, that field of each struct in an array, an array's element or a map's value.
pub fn extract(base: Term, key: Term, conf: &SqlConf) -> Result<Term> {
    let field_name = key.expr.as_literal().and_then(Value::as_str).map(Arc::<str>::from);
    let function = match (&base.expr.data_type, field_name) {
        (T::Struct(fields), Some(name)) => {
            let (index, field) = find_field(fields, &name, conf)?;
            let (data_type, nullable) = (field.data_type.clone(), field.nullable || base.expr.nullable);
            let expr = Expr::new(Op::Field(index), vec![base.expr], data_type, nullable);
            return Ok(Term { expr, text: format!("{}.{name}", base.text), name: Some(name) });
        }
        (T::Array(element, nulls), Some(name)) if let T::Struct(fields) = &**element => {
            let (index, field) = find_field(fields, &name, conf)?;
            let (data_type, nullable) =
                (T::array(field.data_type.clone(), *nulls || field.nullable), base.expr.nullable);
            let args = vec![base.expr, Expr::literal(index as i32, T::Int)];
            let expr = Expr::new(Op::Call("array_field".into()), args, data_type, nullable);
            return Ok(Term { expr, text: format!("{}.{name}", base.text), name: Some(name) });
        }
        (T::Array(..), _) => "array_item",
        (T::Map(..), _) => "map_value",
        (T::Struct(_), None) => {
            let message = format!("A field's name must be a string literal that is not null, not \"{}\".", key.text);
            return Err(Error::analysis("INVALID_EXTRACT_FIELD_TYPE", message));
        }
        (T::Null, _) => return Ok(Term { text: format!("{}[{}]", base.text, key.text), name: None, ..base }),
        (other, _) => {
            let message = format!(
                "Can't extract a value from \"{}\". Need a complex type [STRUCT, ARRAY, MAP] but got \"{}\".",
                base.text,
                other.sql()
            );
            return Err(Error::analysis("INVALID_EXTRACT_BASE_FIELD_TYPE", message));
        }
    };
    resolve(Invocation { name: function.into(), args: vec![base, key], ..Invocation::default() }, conf)
}

pub(crate) fn find_field<'a>(fields: &'a [Field], name: &str, conf: &SqlConf) -> Result<(usize, &'a Field)> {
    let matches: Vec<_> = fields.iter().enumerate().filter(|(_, field)| conf.same_name(&field.name, name)).collect();
    match matches[..] {
        [only] => Ok(only),
        [] => {
            let known = fields.iter().map(|field| format!("`{}`", field.name)).join(", ");
            Err(Error::analysis("FIELD_NOT_FOUND", format!("No such struct field `{name}` in {known}.")))
        }
        _ => {
            let message = format!("The struct has {} fields named `{name}`.", matches.len());
            Err(Error::analysis("AMBIGUOUS_REFERENCE_TO_FIELDS", message))
        }
    }
}
