//! URLs, as `java.net` reads and escapes them.

use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::Regex;

use super::put;
use crate::errors::illegal;
use crate::prelude::*;

pub(crate) fn functions() -> Vec<Function> {
    let parse =
        scalar("parse_url", &[P::Exactly(&P::String); 3]).optional(1).nullable().null_unless_ansi().text(parse_url);
    let decode = scalar("url_decode", &[P::String]).nullable().text(|row, out| {
        if !has_whole_escapes(row.str(0)) {
            return Err(illegal("CANNOT_DECODE_URL", format!("The provided URL cannot be decoded: {}.", row.str(0))));
        }
        put(out, &percent_decode_str(&row.str(0).replace('+', " ")).decode_utf8_lossy())
    });
    vec![
        parse.renamed("try_parse_url").null_on_error(),
        parse,
        decode.renamed("try_url_decode").null_on_error(),
        decode,
        scalar("url_encode", &[P::String]).nullable().text(|row, out| {
            const ESCAPED: &AsciiSet =
                &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'*').remove(b'_').remove(b' ');
            put(out, &utf8_percent_encode(row.str(0), ESCAPED).to_string().replace(' ', "+"))
        }),
    ]
}

fn has_whole_escapes(text: &str) -> bool {
    text.split('%')
        .skip(1)
        .all(|rest| rest.as_bytes().get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)))
}

fn parse_url(row: &Row, out: &mut String) -> Result<bool> {
    // URL parsers normalise what they read, while Spark gives each part as it was written.
    static URI: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| {
        let label = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
        let host = format!(
            r"\[[0-9a-fA-F:.]+\]|(?:[0-9]{{1,3}}\.){{3}}[0-9]{{1,3}}|(?:{label}\.)+(?:[a-zA-Z](?:{label}|-+{label})?)\.?|{label}\.?"
        );
        let authority =
            format!(r"(?<AUTHORITY>(?:(?<USERINFO>[^/?#@\[\]]*)@)?(?<HOST>{host})(?::[0-9]*)?|[^/?#\[\]]+)");
        let file = r"(?<FILE>(?<PATH>(?:/[^?#\[\]]*)?)(?:\?(?<QUERY>[^#]*))?)";
        Regex::new(&format!(
            r"^(?:(?<PROTOCOL>[a-zA-Z][a-zA-Z0-9+.-]*):)?(?:(?://{authority}?)?{file}|(?<rootless>[^/?#][^#]*))(?:#(?<REF>[^#]*))?$"
        ))
    });
    let url = row.str(0);
    let is_illegal =
        |character: char| character.is_whitespace() || character.is_control() || "\"<>\\^`{|}".contains(character);
    let parts = URI
        .as_ref()
        .map_err(Error::internal)?
        .captures(url)
        .filter(|_| !url.contains(is_illegal) && has_whole_escapes(url));
    let invalid =
        || illegal("INVALID_URL", format!("The url is invalid: {url}. Use `try_parse_url` to get NULL instead."));
    let parts = parts.ok_or_else(invalid)?;
    let part = |name: &str| parts.name(name).map(|part| part.as_str());
    let (rootless, is_absolute) = (part("rootless"), part("PROTOCOL").is_some());
    let (path, query) = rootless
        .map_or(("", None), |file| file.split_once('?').map_or((file, None), |(path, query)| (path, Some(query))));
    let is_bare_scheme = is_absolute && part("AUTHORITY").is_none() && part("FILE") == Some("");
    if is_bare_scheme
        || !is_absolute
            && (path.contains(['[', ']']) || path.split('/').next().is_some_and(|first| first.contains(':')))
    {
        return Err(invalid());
    }
    let query = query.or(part("QUERY"));
    let found = match (row.str(1), row.count()) {
        // What follows the scheme of `mailto:a@b` has no parts.
        ("PATH" | "QUERY" | "FILE", _) if is_absolute && rootless.is_some() => None,
        ("PATH", 2) if rootless.is_some() => Some(path),
        ("FILE", 2) => rootless.or(part("FILE")),
        ("QUERY", 2) => query,
        ("QUERY", _) => {
            query.and_then(|query| query.split('&').find_map(|pair| pair.strip_prefix(row.str(2))?.strip_prefix('=')))
        }
        ("rootless", _) => None,
        (name, 2) => part(name),
        _ => None,
    };
    found.map_or(Ok(false), |found| put(out, found))
}
