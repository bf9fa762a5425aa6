//! Picking parts out of JSON text, without a schema.

use arrow::array::ArrayRef;
use kindling_formats::json::{Kind, Node, Syntax, Tape};

use crate::prelude::*;
use crate::table::generator;

const TEXT: P = P::Exactly(&P::String);

#[derive(PartialEq)]
enum Step {
    Name(String),
    Index(usize),
    /// `[*]`.
    Each,
}

/// How a match is written.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// A string loses its quotes.
    Bare,
    Quoted,
    /// An array's elements join the enclosing array.
    Flat,
}

pub(super) fn functions() -> Vec<Function> {
    vec![
        scalar("get_json_object", &[TEXT, TEXT]).returns(T::String).nullable().kernel(get_json_object),
        scalar("json_array_length", &[TEXT])
            .returns(T::Int)
            .nullable()
            .kernel(|args| of_kind(args, Kind::Array, |array| (array.items().count() as i64).into())),
        scalar("json_object_keys", &[TEXT]).returns(T::array(T::String, true)).nullable().kernel(|args| {
            of_kind(args, Kind::Object, |object| {
                Value::List(object.members().map(|(name, _)| (*name).into()).collect())
            })
        }),
        generator("json_tuple", &[P::Any]).variadic(2).sees_nulls().rule(tuple_type).kernel(json_tuple),
    ]
}

fn parse<'a>(tape: &'a mut Tape, text: &'a str) -> Option<Node<'a>> {
    tape.parse(text, Syntax { single_quotes: true, control_characters: true, ..Syntax::default() })
}

fn of_kind(args: &Args, kind: Kind, body: impl Fn(Node) -> Value) -> Result<ArrayRef> {
    let mut tape = Tape::default();
    args.map(|row| Ok(parse(&mut tape, row.str(0)).filter(|node| node.kind() == kind).map(&body).into()))
}

fn tuple_type(call: &mut Call) -> Result<T> {
    if call.args.iter().any(|arg| !matches!(arg.data_type, T::String | T::Null)) {
        return Err(call.mismatch("NON_STRING_TYPE", "All arguments of `json_tuple` must be strings."));
    }
    Ok(T::structure((1..call.args.len()).map(|index| Field::new(format!("c{}", index - 1), T::String, true))))
}

fn json_tuple(args: &Args) -> Result<ArrayRef> {
    let (mut tape, mut text) = (Tape::default(), String::new());
    args.map(|row| {
        let object = parse(&mut tape, row.str(0)).filter(|node| node.kind() == Kind::Object && !row.is_null(0));
        let cell = |index| {
            let (_, found) = object?
                .members()
                .filter(|(name, value)| name == row.str(index) && value.kind() != Kind::Null)
                .last()?;
            text.clear();
            found.write_bare(&mut text);
            (!row.is_null(index)).then(|| Value::from(text.as_str()))
        };
        Ok(vec![Value::List((1..row.count()).map(cell).map(Value::from).collect())].into())
    })
}

fn get_json_object(args: &Args) -> Result<ArrayRef> {
    let (mut tape, mut last) = (Tape::default(), (String::new(), None));
    let mut found = String::new();
    args.map_text(|row, out| {
        if last.0 != row.str(1) {
            last = (row.str(1).to_owned(), parse_path(row.str(1)));
        }
        found.clear();
        let Some((steps, node)) = last.1.as_ref().zip(parse(&mut tape, row.str(0))) else { return Ok(false) };
        let matched = select(node, steps, Style::Bare, &mut found);
        out.push_str(if matched { &found } else { "" });
        Ok(matched)
    })
}

/// `None` for a path that can match nothing.
fn parse_path(path: &str) -> Option<Vec<Step>> {
    let (mut rest, mut steps) = (path.trim_start().strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        let (name, after) = if let Some(after) = rest.strip_prefix('.') {
            after.split_at(after.find(['.', '[']).unwrap_or(after.len()))
        } else if let Some(after) = rest.strip_prefix("['") {
            after.split_once("']").filter(|(name, _)| !name.contains('\''))?
        } else {
            let index;
            (index, rest) = rest.strip_prefix('[')?.split_once(']')?;
            steps.push(if index == "*" {
                Step::Each
            } else {
                Step::Index(index.parse().ok().filter(|_| !index.starts_with('+'))?)
            });
            continue;
        };
        let name = Some(name.trim_start()).filter(|name| !matches!(*name, "" | "*"))?;
        steps.push(Step::Name(name.to_owned()));
        rest = after;
    }
    Some(steps)
}

/// Appends what the steps lead to, and tells whether there was anything.
fn select(node: Node, steps: &[Step], style: Style, out: &mut String) -> bool {
    let separate = |out: &mut String| out.extend((!out.is_empty() && !out.ends_with('[')).then_some(','));
    let each = |steps, style, out: &mut String| node.items().filter(|item| select(*item, steps, style, out)).count();
    let bracketed = |steps, style, out: &mut String| {
        separate(out);
        out.push('[');
        let matches = each(steps, style, out);
        out.push(']');
        matches > 0
    };
    match (node.kind(), steps) {
        (Kind::Array, []) if style == Style::Flat => each(steps, style, out) > 0,
        (_, []) => {
            separate(out);
            if style == Style::Bare {
                node.write_bare(out)
            } else {
                node.write(out)
            }
            true
        }
        (Kind::Object, [Step::Name(wanted), rest @ ..]) => node
            .members()
            .any(|(name, value)| name == *wanted && value.kind() != Kind::Null && select(value, rest, style, out)),
        (Kind::Array, [Step::Each, Step::Each, rest @ ..]) => bracketed(rest, Style::Flat, out),
        (Kind::Array, [Step::Each, rest @ ..]) if style == Style::Quoted => bracketed(rest, style, out),
        (Kind::Array, [Step::Each, rest @ ..]) => {
            // A single match is not put in brackets.
            let mut inner = String::new();
            let matches = each(rest, if style == Style::Bare { Style::Quoted } else { style }, &mut inner);
            if matches > 0 {
                separate(out);
                out.push_str(&if matches > 1 { format!("[{inner}]") } else { inner });
            }
            matches > 0
        }
        (Kind::Array, [Step::Index(index), rest @ ..]) => {
            let style = if rest.first() == Some(&Step::Each) { Style::Quoted } else { style };
            node.items().nth(*index).is_some_and(|item| select(item, rest, style, out))
        }
        _ => false,
    }
}
