//! Functions of `VARIANT`.

mod cast;
mod edit;
mod path;
mod schema;

use arrow::array::{ArrayRef, AsArray};
pub(crate) use cast::{cast_from_variant, cast_to_variant, held};
use kindling_formats::ColumnBuilder;
use kindling_formats::json::{Syntax, Tape};
use kindling_formats::variant::{Content, Variant, VariantBuilder};

use crate::prelude::*;
use crate::table::generator;
use crate::{CastMode, can_cast};

pub(crate) fn functions() -> Vec<Function> {
    let parse_json = scalar("parse_json", &[P::Exactly(&P::String)]).returns(T::Variant).kernel(parse_json);
    let get = |name| {
        let row = scalar(name, &[P::Variant, P::Exactly(&P::String), P::String])
            .optional(1)
            .nullable()
            .rule(target_type)
            .kernel(get);
        row.notation(|name, args| format!("{name}({}, {})", args[0], args[1]))
    };
    let explode = |name| generator(name, &[P::Variant]).named(&["input"]).rule(exploded_type).kernel(explode);
    let mut rows = vec![
        parse_json.renamed("try_parse_json").null_on_error(),
        parse_json,
        get("variant_get"),
        get("try_variant_get"),
        explode("variant_explode"),
        explode("variant_explode_outer"),
        scalar("is_variant_null", &[P::Variant]).returns(T::Boolean).never_null().row(|row| {
            Ok((!row.is_null(0) && matches!(variant_at(row, 0)?.content()?, Content::Scalar(Value::Null, _))).into())
        }),
        scalar("is_valid_variant", &[P::Variant]).returns(T::Boolean).row(|row| {
            Ok(variant_at(row, 0).and_then(|variant| VariantBuilder::default().variant(variant)).is_ok().into())
        }),
        scalar("to_variant_object", &[P::Any])
            .rule(object_type)
            .kernel(|args| cast_to_variant(&args.array(0)?, args.data_type(0))),
    ];
    rows.extend(schema::functions().into_iter().chain(edit::functions()));
    rows
}

fn variant_at<'a>(row: &Row<'a>, index: usize) -> Result<Variant<'a>> {
    let column = &row.columns[index];
    Variant::at(column.array.as_struct(), column.index(row.index))
}

/// Runs `body` for each row that is not null already. It appends one value, or nothing if it fails.
fn build(args: &Args, mut body: impl FnMut(&Row, &mut ColumnBuilder) -> Result<()>) -> Result<ArrayRef> {
    let mut out = ColumnBuilder::new(args.result_type());
    for index in 0..args.rows {
        if args.nulls().is_none_or(|nulls| nulls.is_valid(index)) {
            body(&args.row(index), &mut out).or_else(|error| args.forgive(error))?;
        }
        if out.rows() == index {
            out.push_null();
        }
    }
    out.finish()
}

fn parse_json(args: &Args) -> Result<ArrayRef> {
    let mut tape = Tape::default();
    build(args, |row, out| {
        let malformed = || kindling_formats::malformed(row.str(0));
        let node = tape.parse(row.str(0), Syntax::default()).ok_or_else(malformed)?;
        VariantBuilder::of_json(node).map_err(|_| malformed())?.push_to(out);
        Ok(())
    })
}

fn cannot_cast(call: &Call, from: &T, to: &T) -> Error {
    call.mismatch("CAST_WITHOUT_SUGGESTION", format!("cannot cast \"{}\" to \"{}\".", from.sql(), to.sql()))
}

fn target_type(call: &mut Call) -> Result<T> {
    if call.args.len() == 2 {
        return Ok(T::Variant);
    }
    let target = T::parse_schema(call.constant(2)?.as_str().unwrap_or_default())?.as_nullable();
    call.args.pop();
    if can_cast(&T::Variant, &target, CastMode::Ansi) {
        Ok(target)
    } else {
        Err(cannot_cast(call, &T::Variant, &target))
    }
}

fn get(args: &Args) -> Result<ArrayRef> {
    let (paths, raises) = (args.memo()?, args.name == "variant_get");
    build(args, |row, out| {
        let steps = paths
            .get(row.str(1), |text| path::parse(text).ok_or_else(|| path::invalid("INVALID_VARIANT_GET_PATH", row)))?;
        path::find(variant_at(row, 0)?, &steps)?
            .map_or(Ok(()), |found| cast::append(found, args.result_type(), raises, args.conf, out))
    })
}

fn object_type(call: &mut Call) -> Result<T> {
    let given = call.data_type(0);
    let is_refused = |part: &T| match part {
        T::Map(key, ..) => **key != T::String,
        _ => !part.is_nested() && !can_cast(part, &T::Variant, CastMode::Ansi),
    };
    if given.is_nested() && !given.contains(&is_refused) {
        Ok(T::Variant)
    } else {
        Err(cannot_cast(call, given, &T::Variant))
    }
}

fn exploded_type(call: &mut Call) -> Result<T> {
    let is_outer = call.name.ends_with("_outer");
    Ok(T::structure([
        Field::new("pos", T::Int, is_outer),
        Field::new("key", T::String, true),
        Field::new("value", T::Variant, is_outer),
    ]))
}

fn explode(args: &Args) -> Result<ArrayRef> {
    build(args, |row, out| {
        let members: Vec<_> = match variant_at(row, 0)?.content()? {
            Content::Scalar(..) => vec![],
            Content::Array(items) => items.into_iter().map(|item| (None, item)).collect(),
            Content::Object(members) => members.into_iter().map(|(name, member)| (Some(name), member)).collect(),
        };
        for (position, (name, member)) in members.into_iter().enumerate() {
            let yielded = out.child(0);
            yielded.child(0).push_int(position as i64);
            yielded.child(1).push_value(&name.into());
            cast::append(member, &T::Variant, true, args.conf, yielded.child(2))?;
            yielded.close(true);
        }
        out.close(true);
        Ok(())
    })
}
