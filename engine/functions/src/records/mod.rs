//! JSON, CSV and XML held in strings. The converters are those that read and write files.

mod json_path;
mod xpath;

use arrow::array::{ArrayRef, AsArray, StringArray};
use kindling_formats::Options;
use kindling_formats::csv::{CsvWriter, from_csv, schema_of_csv};
use kindling_formats::json::{JsonWriter, from_json, schema_of_json};

use kindling_formats::xml::{XmlWriter, from_xml, schema_of_xml};

use crate::prelude::*;

pub(crate) fn json() -> Vec<Function> {
    let mut rows = vec![
        parsing("from_json").nullable().rule(json_type).kernel(parse),
        printing("to_json")
            .kernel(|args| JsonWriter::new(args.data_type(0), &options(args), args.conf)?.to_json(&args.array(0)?)),
        describing("schema_of_json").rewrite(|call| describe(call, schema_of_json)),
    ];
    rows.extend(json_path::functions());
    rows
}

pub(crate) fn csv() -> Vec<Function> {
    vec![
        parsing("from_csv").rule(struct_type).kernel(parse),
        printing("to_csv").kernel(|args| {
            CsvWriter::new(fields(args.data_type(0)), &options(args), args.conf)?.to_csv(args.array(0)?.as_struct())
        }),
        describing("schema_of_csv").rewrite(|call| describe(call, schema_of_csv)),
    ]
}

pub(crate) fn xml() -> Vec<Function> {
    let mut rows = vec![
        parsing("from_xml").nullable().rule(struct_type).kernel(parse),
        printing("to_xml").kernel(|args| {
            XmlWriter::new(fields(args.data_type(0)), &options(args), args.conf)?.to_xml(&args.array(0)?)
        }),
        describing("schema_of_xml").rewrite(|call| describe(call, schema_of_xml)),
    ];
    rows.extend(xpath::functions());
    rows
}

fn only_first(name: &str, args: &[String]) -> String {
    format!("{name}({})", args[0])
}

fn parsing(name: &'static str) -> Function {
    scalar(name, &[P::Exactly(&P::String), P::Any, P::Any]).optional(1).notation(only_first)
}

fn printing(name: &'static str) -> Function {
    scalar(name, &[P::Any, P::Any]).optional(1).notation(only_first).nullable().rule(printable)
}

fn describing(name: &'static str) -> Function {
    scalar(name, &[P::Exactly(&P::String), P::Any]).optional(1).notation(only_first)
}

fn fields(data_type: &T) -> &[Field] {
    if let T::Struct(fields) = data_type { fields } else { &[] }
}

/// Makes the options, if the call has them, a literal second argument.
fn fix_options(call: &mut Call) -> Result<Options> {
    let Some(given) = call.args.get(1) else { return Ok(Options::new()) };
    let not_a_map = || {
        Error::analysis(
            "INVALID_OPTIONS.NON_MAP_FUNCTION",
            "Invalid options: Must use the `map()` function for options.",
        )
    };
    let T::Map(key, value, _) = &given.data_type else { return Err(not_a_map()) };
    let entries = given.constant(call.conf)?.ok_or_else(not_a_map)?;
    if [key, value].iter().any(|part| ***part != T::String) {
        let message =
            format!("Invalid options: Keys and values must be strings, but got \"{}\".", given.data_type.sql());
        return Err(Error::analysis("INVALID_OPTIONS.NON_STRING_TYPE", message));
    }
    call.args[1] = Expr::literal(entries.clone(), given.data_type.clone());
    Ok(options_of(&entries))
}

fn options_of(map: &Value) -> Options {
    let option = |entry: &Value| {
        let pair = entry.as_list()?;
        Some((pair[0].as_str()?.to_lowercase(), pair[1].as_str()?.to_owned()))
    };
    map.as_list().unwrap_or_default().iter().filter_map(option).collect()
}

fn options(args: &Args) -> Options {
    args.columns
        .get(1)
        .filter(|column| !column.array.is_empty())
        .map(|column| options_of(&column.value(0)))
        .unwrap_or_default()
}

/// Takes the schema out of the arguments.
fn declared_type(call: &mut Call) -> Result<T> {
    let Some(Value::String(text)) = call.args.remove(1).constant(call.conf)? else {
        let message = format!(
            "The input schema \"{}\" is not a valid schema string. It must be a constant string.",
            call.texts[1]
        );
        return Err(Error::analysis("INVALID_SCHEMA.NON_STRING_LITERAL", message));
    };
    let declared = match serde_json::from_str(&text) {
        Ok(json) => T::from_json(&json)?,
        Err(_) => T::parse_schema(&text)?,
    };
    if declared != declared.without_char() {
        let message = "The char/varchar type can't be used in this schema. Use string.";
        return Err(Error::analysis("UNSUPPORTED_CHAR_OR_VARCHAR_AS_STRING", message));
    }
    Ok(declared.as_nullable())
}

fn json_type(call: &mut Call) -> Result<T> {
    let declared = declared_type(call)?;
    if !declared.is_nested() && declared != T::Variant {
        return Err(call.mismatch(
            "INVALID_JSON_SCHEMA",
            format!("Input schema \"{}\" must be a struct, an array, a map or a variant.", declared.sql()),
        ));
    }
    if declared.contains(&|part| matches!(part, T::Map(key, ..) if **key != T::String)) {
        return Err(call.mismatch(
            "INVALID_JSON_MAP_KEY_TYPE",
            format!("Input schema \"{}\" can only contain STRING as a key type for a MAP.", declared.sql()),
        ));
    }
    fix_options(call).map(|_| declared)
}

fn struct_type(call: &mut Call) -> Result<T> {
    match declared_type(call)? {
        declared @ T::Struct(_) => fix_options(call).map(|_| declared),
        other => Err(Error::analysis(
            "INVALID_SCHEMA.NON_STRUCT_TYPE",
            format!("The input schema must be a struct, but is \"{}\".", other.sql()),
        )),
    }
}

fn parse(args: &Args) -> Result<ArrayRef> {
    let (texts, options) = (args.array(0)?, options(args));
    let texts: &StringArray = texts.as_string();
    match args.name {
        "from_json" => from_json(texts, args.result_type(), &options, args.conf),
        "from_xml" => from_xml(texts, fields(args.result_type()), &options, args.conf),
        _ => from_csv(texts, fields(args.result_type()), &options, args.conf),
    }
}

fn printable(call: &mut Call) -> Result<T> {
    match (call.name, call.data_type(0)) {
        ("to_csv", T::Null) => call.replace_with(Expr::literal(Value::Null, T::String)),
        ("to_csv", given) if given.contains(&|part| *part == T::Variant) || !matches!(given, T::Struct(_)) => {
            Err(call.mismatch("UNSUPPORTED_INPUT_TYPE", format!("The input of `to_csv` can't be \"{}\".", given.sql())))
        }
        ("to_xml", given) if !matches!(given, T::Struct(_) | T::Null) => Err(call.unexpected_type(0, P::Struct)),
        ("to_json", given) if !given.is_nested() && *given != T::Variant => Err(call.mismatch(
            "INVALID_JSON_SCHEMA",
            format!("Input schema \"{}\" must be a struct, an array, a map or a variant.", given.sql()),
        )),
        _ => fix_options(call).map(|_| T::String),
    }
}

fn describe(call: &mut Call, infer: fn(&str, &Options, &SqlConf) -> Result<T>) -> Result<Expr> {
    let Value::String(record) = call.constant(0)? else {
        return Err(call.mismatch("UNEXPECTED_NULL", "The input must not be null."));
    };
    Ok(Expr::literal(infer(&record, &fix_options(call)?, call.conf)?.sql(), T::String))
}
