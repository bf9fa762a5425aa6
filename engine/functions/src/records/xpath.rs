//! XPath 1.0 over XML text.

use arrow::array::ArrayRef;
use sxd_xpath::nodeset::Node;
use sxd_xpath::{Context, Factory, Value as Found};

use crate::errors::runtime;
use crate::prelude::*;

pub(super) fn functions() -> Vec<Function> {
    let row = |name, data_type| {
        let checked = |call: &mut Call| call.constant(1).map(|_| call.function.returns.clone().unwrap_or(T::String));
        scalar(name, &[P::Exactly(&P::String), P::Exactly(&P::String)])
            .returns(data_type)
            .nullable()
            .rule(checked)
            .kernel(evaluate)
    };
    vec![
        row("xpath", T::array(T::String, true)),
        row("xpath_boolean", T::Boolean),
        row("xpath_short", T::Short),
        row("xpath_int", T::Int),
        row("xpath_long", T::Long),
        row("xpath_float", T::Float),
        row("xpath_double", T::Double).alias(&["xpath_number"]),
        row("xpath_string", T::String),
    ]
}

fn evaluate(args: &Args) -> Result<ArrayRef> {
    let source = if args.rows > 0 { args.row(0).str(1) } else { "" };
    let invalid = |error: &dyn std::fmt::Display| runtime("", format!("Invalid XPath '{source}': {error}"));
    let (path, context) = (Factory::new().build(source), Context::new());
    args.map(|row| {
        let Some(path) = path.as_ref().map_err(|error| invalid(error))?.as_ref().filter(|_| !row.str(0).is_empty())
        else {
            return Ok(Value::Null);
        };
        // The stricter parser refuses entities and runaway nesting first.
        kindling_formats::xml::parse(row.str(0))?;
        // Spark knows no namespaces, so a default one must not hide elements.
        let text = row.str(0).replace(" xmlns=", " xmlns_=");
        let package = sxd_document::parser::parse(&text)
            .map_err(|error| runtime("", format!("The XML is not well formed: {error}")))?;
        let found = path.evaluate(&context, package.as_document().root()).map_err(|error| invalid(&error))?;
        Ok(match (args.result_type(), &found) {
            (T::Array(..), Found::Nodeset(nodes)) => {
                let text =
                    |node: Node| (!matches!(node, Node::Element(_) | Node::Root(_))).then(|| node.string_value());
                Value::List(nodes.document_order().into_iter().map(|node| text(node).into()).collect())
            }
            (T::Array(..), _) => return Err(invalid(&"it does not give a list of nodes")),
            (T::Boolean, _) => found.boolean().into(),
            (T::String, _) => found.string().into(),
            (T::Short | T::Int, _) => (found.number() as i32).into(),
            (T::Long, _) => (found.number() as i64).into(),
            _ => found.number().into(),
        })
    })
}
