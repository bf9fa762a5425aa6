//! Functions of characters and words.

use itertools::Itertools;

use super::put;
use crate::prelude::*;

pub(crate) fn functions() -> Vec<Function> {
    vec![
        scalar("ascii", &[P::String])
            .returns(T::Int)
            .row(|row| Ok(row.str(0).chars().next().map_or(0, |x| x as i32).into())),
        scalar("chr", &[P::Long]).alias(&["char"]).text(|row, out| {
            out.extend((row.int(0) >= 0).then(|| char::from(row.int(0) as u8)));
            Ok(true)
        }),
        scalar("initcap", &[P::String]).text(|row, out| {
            row.str(0).split_inclusive(' ').for_each(|word| capitalize(word, out));
            Ok(true)
        }),
        scalar("soundex", &[P::Exactly(&P::String)])
            .text(|row, out| put(out, soundex(row.str(0)).as_deref().unwrap_or(row.str(0)))),
        scalar("mask", &[P::String, P::String, P::String, P::String, P::String])
            .named(&["str", "upperChar", "lowerChar", "digitChar", "otherChar"])
            .defaults(&["'X'", "'x'", "'n'", "NULL"])
            .sees_nulls()
            .nullable()
            .rule(mask_type)
            .text(mask),
        scalar("luhn_check", &[P::String]).returns(T::Boolean).nullable().row(|row| {
            let weigh = |(place, digit): (usize, char)| {
                digit.to_digit(10).map(|x| if place % 2 == 0 { x } else { x * 2 % 10 + x / 5 })
            };
            let sum = row.str(0).chars().rev().enumerate().map(weigh).sum::<Option<u32>>();
            Ok((!row.str(0).is_empty() && sum.is_some_and(|sum| sum.is_multiple_of(10))).into())
        }),
        scalar("sentences", &[P::String, P::String, P::String])
            .defaults(&["''", "''"])
            .returns(T::array(T::array(T::String, false), false))
            .sees_nulls()
            .nullable()
            .row(|row| Ok((!row.is_null(0)).then(|| sentences(row.str(0))).into())),
        scalar("collate", &[P::String, P::String]).rewrite(|call| match call.constant(1)?.as_str() {
            Some(name) if name.eq_ignore_ascii_case("UTF8_BINARY") => Ok(call.args.remove(0)),
            _ => Err(Error::unsupported("collations other than UTF8_BINARY")),
        }),
        scalar("collation", &[P::String]).rewrite(|_| Ok(Expr::literal("SYSTEM.BUILTIN.UTF8_BINARY", T::String))),
    ]
}

fn capitalize(word: &str, out: &mut String) {
    let Some(first) = word.chars().next() else { return };
    match first {
        // These digraphs have a title case of their own.
        'Ǆ'..='ǌ' => out.extend(char::from_u32(0x1c5 + (first as u32 - 0x1c4) / 3 * 3)),
        'Ǳ'..='ǳ' => out.push('ǲ'),
        _ => {
            let mut capitals = first.to_uppercase();
            out.extend(capitals.next().into_iter().chain(capitals.flat_map(char::to_lowercase)));
        }
    }
    // The whole word is lowered, since a sigma's form depends on what comes before it.
    out.extend(word.to_lowercase().chars().skip(first.to_lowercase().count()));
}

/// `None` unless the text starts with a letter.
fn soundex(text: &str) -> Option<String> {
    const SILENT: u8 = b'7';
    let class = |byte: u8| match byte.to_ascii_uppercase() {
        letter @ b'A'..=b'Z' => b"01230127022455012623017202"[usize::from(letter - b'A')],
        _ => b'0',
    };
    let first = text.bytes().next().filter(u8::is_ascii_alphabetic)?;
    let rest = text.bytes().skip(1).map(class).filter(|class| *class != SILENT);
    let codes = [class(first)].into_iter().chain(rest).dedup().skip(1).filter(|class| *class != b'0');
    Some([first.to_ascii_uppercase()].into_iter().chain(codes).chain(*b"000").take(4).map(char::from).collect())
}

fn mask_type(call: &mut Call) -> Result<T> {
    for index in 1..call.args.len() {
        if call.constant(index)?.as_str().is_some_and(|mark| mark.chars().count() != 1) {
            return Err(call.mismatch("INPUT_SIZE_NOT_ONE", "Each replacement must be one character."));
        }
    }
    Ok(T::String)
}

fn mask(row: &Row, out: &mut String) -> Result<bool> {
    let replace = |character: char| {
        let is_digit =
            character.is_ascii_digit() || character.is_numeric() && character > '\u{660}' && !character.is_alphabetic();
        let kinds = [character.is_uppercase(), character.is_lowercase(), is_digit];
        let arg = kinds.iter().position(|is_kind| *is_kind).unwrap_or(kinds.len()) + 1;
        row.str(arg).chars().next().filter(|_| !row.is_null(arg)).unwrap_or(character)
    };
    out.extend(row.str(0).chars().map(replace));
    Ok(!row.is_null(0))
}

/// A sentence ends at `!` or `?`, or at a full stop that a space and no lower-case letter follow.
fn sentences(text: &str) -> Vec<Value> {
    let (mut found, mut start) = (Vec::new(), 0);
    for (place, mark) in text.match_indices(['.', '!', '?', '。', '！', '？']) {
        let closed = text[place + mark.len()..].trim_start_matches(['"', '\'', ')', ']']);
        let next = closed.trim_start();
        let is_end =
            mark != "." || next.len() < closed.len() && !next.starts_with(|x: char| x.is_lowercase() || x.is_numeric());
        if is_end && place >= start && !next.starts_with(['.', '!', '?']) {
            found.push(&text[start..text.len() - next.len()]);
            start = text.len() - next.len();
        }
    }
    found.extend(Some(&text[start..]).filter(|rest| !rest.is_empty()));
    found.into_iter().map(|sentence| words(sentence).into()).collect()
}

/// Some marks join letters to letters, and others digits to digits.
fn words(sentence: &str) -> Vec<Value> {
    let characters = sentence.chars().collect_vec();
    let is_inside = |place: usize| {
        let sides = [place.wrapping_sub(1), place + 1].map(|side| characters.get(side).copied().unwrap_or(' '));
        characters[place].is_alphanumeric()
            || characters[place] == '%' && sides[0].is_numeric()
            || characters[place] == '$' && sides[1].is_numeric()
            || "-_'\".".contains(characters[place]) && sides.iter().all(|side| side.is_alphabetic())
            || "'\",.".contains(characters[place]) && sides.iter().all(|side| side.is_numeric())
    };
    let runs = (0..characters.len()).chunk_by(|place| is_inside(*place));
    let inside = runs.into_iter().filter(|(is_word, _)| *is_word);
    let words = inside.map(|(_, places)| places.map(|place| characters[place]).collect::<String>());
    words.filter(|word| word.starts_with(char::is_alphanumeric)).map(Value::from).collect()
}
