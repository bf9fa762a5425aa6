//! XML. Attributes and child elements are both fields, and an element that repeats is an array.

mod convert;
mod infer;
mod write;

use std::borrow::Cow;

pub use convert::from_xml;
pub(crate) use convert::{parse_lines, read};
pub(crate) use infer::infer;
pub use infer::schema_of_xml;
use kindling_types::{Error, Exception, Result};
use roxmltree::{Document, Node};
pub use write::XmlWriter;

use crate::Split;
use crate::charset::Charset;
use crate::lines::read_whole;
use crate::options::Settings;

const MAX_DEPTH: usize = 500;

pub(crate) struct XmlOptions {
    row_tag: String,
    attribute_prefix: String,
    value_tag: String,
    null_value: Option<String>,
    trims: bool,
    keeps_attributes: bool,
    keeps_prefixes: bool,
    charset: Charset,
}

/// One of an element's attributes, pieces of text or children.
#[derive(Clone, Copy)]
enum Part<'a> {
    Text(&'a str),
    Element(Node<'a, 'a>),
}

impl XmlOptions {
    pub(crate) fn for_files(settings: Settings) -> Result<XmlOptions> {
        if settings.get("rowTag").is_none() {
            return Err(Error::analysis(
                "XML_ROW_TAG_MISSING",
                "`rowTag` option is required for reading and writing files in XML format.",
            ));
        }
        XmlOptions::new(settings)
    }

    fn new(settings: Settings) -> Result<XmlOptions> {
        for lacking in ["rowValidationXSDPath", "singleVariantColumn", "wildcardColName"] {
            settings.refuse(lacking, &[])?;
        }
        settings.refuse("multiLine", &["true"])?;
        settings.refuse("locale", &["en-US"])?;
        Ok(XmlOptions {
            row_tag: settings.text("rowTag", "ROW"),
            attribute_prefix: settings.text("attributePrefix", "_"),
            value_tag: settings.text("valueTag", "_VALUE"),
            null_value: settings.get("nullValue").map(str::to_owned),
            trims: settings.flag("ignoreSurroundingSpaces", true)?,
            keeps_attributes: !settings.flag("excludeAttribute", false)?,
            keeps_prefixes: !settings.flag("ignoreNamespace", false)?,
            charset: Charset::of(settings)?,
        })
    }

    /// Visits the outermost elements that have the row's tag.
    fn each_row(&self, split: &Split, mut visit: impl FnMut(Node) -> Result<()>) -> Result<()> {
        let bytes = read_whole(split)?;
        let text = self.charset.decode(&bytes);
        let document = parse(&text)?;
        let is_row = |node: &Node| node.is_element() && self.element_name(*node) == self.row_tag;
        document
            .descendants()
            .filter(|node| is_row(node) && !node.ancestors().skip(1).any(|outer| is_row(&outer)))
            .try_for_each(&mut visit)
    }

    fn element_name<'a>(&self, element: Node<'a, 'a>) -> &'a str {
        if self.keeps_prefixes { written_name(element) } else { element.tag_name().name() }
    }

    /// Each part under the name of the field that it belongs to.
    fn parts<'a>(&'a self, element: Node<'a, 'a>) -> Vec<(Cow<'a, str>, Part<'a>)> {
        let attributes = element.attributes().filter(|_| self.keeps_attributes).map(|attribute| {
            let name = if self.keeps_prefixes {
                &element.document().input_text()[attribute.range_qname()]
            } else {
                attribute.name()
            };
            (format!("{}{name}", self.attribute_prefix).into(), Part::Text(attribute.value()))
        });
        let content = element.children().filter_map(|child| match child.text() {
            _ if child.is_element() => Some((self.element_name(child).into(), Part::Element(child))),
            Some(text) if child.is_text() && !text.trim().is_empty() => {
                Some((self.value_tag.as_str().into(), Part::Text(text)))
            }
            _ => None,
        });
        attributes.chain(content).collect()
    }

    fn has_fields(&self, element: Node) -> bool {
        (self.keeps_attributes && element.attributes().next().is_some()) || element.first_element_child().is_some()
    }

    /// A part's text, unless that means null.
    fn text<'a>(&self, part: Part<'a>) -> Option<&'a str> {
        let text = match part {
            Part::Text(text) => text,
            Part::Element(element) => {
                element.children().filter(Node::is_text).find_map(|child| child.text()).unwrap_or_default()
            }
        };
        Some(if self.trims { text.trim() } else { text }).filter(|text| Some(*text) != self.null_value.as_deref())
    }
}

/// With its namespace prefix.
pub(crate) fn written_name<'a>(element: Node<'a, 'a>) -> &'a str {
    let tag = &element.document().input_text()[element.range().start + 1..];
    tag.split(|c: char| c.is_whitespace() || c == '>' || c == '/').next().unwrap_or_default()
}

/// Document type definitions are refused, so no entity is ever expanded or fetched.
pub fn parse(text: &str) -> Result<Document<'_>> {
    let mut depth = 0usize;
    for tag in text.split('<').skip(1).filter(|tag| !tag.starts_with(['!', '?'])) {
        let is_empty = tag.split_once('>').is_some_and(|(inside, _)| inside.ends_with('/'));
        depth = if tag.starts_with('/') { depth.saturating_sub(1) } else { depth + usize::from(!is_empty) };
        if depth > MAX_DEPTH {
            return Err(Error::Limit(format!("XML can be nested at most {MAX_DEPTH} deep.")));
        }
    }
    Document::parse(text)
        .map_err(|error| Error::spark(Exception::Runtime, "", format!("The XML is not well formed: {error}.")))
}
