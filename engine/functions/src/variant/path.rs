//! Paths into a variant, such as `$.a['b c'][0]`.

use kindling_formats::variant::{Content, Variant};

use crate::errors::runtime;
use crate::prelude::*;

pub enum Step {
    Name(String),
    Index(usize),
}

pub fn parse(path: &str) -> Option<Vec<Step>> {
    let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
    while !rest.is_empty() {
        let name;
        (name, rest) = match rest.as_bytes() {
            [b'.', ..] => Some(rest[1..].split_at(rest[1..].find(['.', '[']).unwrap_or(rest.len() - 1)))
                .filter(|x| !x.0.is_empty())?,
            [b'[', b'\'', ..] => rest[2..].split_once("']")?,
            [b'[', b'"', ..] => rest[2..].split_once("\"]")?,
            _ => {
                let digits;
                (digits, rest) = rest.strip_prefix('[')?.split_once(']').filter(|x| !x.0.starts_with('+'))?;
                steps.push(Step::Index(digits.parse::<u32>().ok()? as usize));
                continue;
            }
        };
        steps.push(Step::Name(name.to_owned()));
    }
    Some(steps)
}

pub fn invalid(condition: &str, row: &Row) -> Error {
    let message = format!(
        "The path `{}` is not valid in `{}`. A path is `$` followed by segments like `[123]`, `.name`, `['name']` or `[\"name\"]`.",
        row.str(1),
        row.name
    );
    runtime(condition, message)
}

pub fn find<'a>(variant: Variant<'a>, steps: &[Step]) -> Result<Option<Variant<'a>>> {
    let Some((step, rest)) = steps.split_first() else { return Ok(Some(variant)) };
    let next = match (step, variant.content()?) {
        (Step::Name(wanted), Content::Object(members)) => {
            members.into_iter().find(|(name, _)| name == wanted).map(|member| member.1)
        }
        (Step::Index(index), Content::Array(items)) => items.get(*index).copied(),
        _ => None,
    };
    next.map_or(Ok(None), |next| find(next, rest))
}
