//! Finds the column that a name means.

use std::collections::HashSet;

use itertools::Itertools;
use kindling_connect::build::{call, dotted};
use kindling_functions::{Expr, Op, Term, extract};
use kindling_types::{DataType, Error, Result, quote_if_needed};

use crate::Resolver;
use crate::expressions::unnamed;
use crate::frame::{Column, Frame};
use crate::selection::Item;

/// Functions that SQL may call without parentheses.
const BARE_FUNCTIONS: [&str; 7] =
    ["current_date", "current_timestamp", "current_time", "current_user", "user", "session_user", "grouping__id"];

#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    /// Searched together, so a name in two of them is ambiguous.
    pub frames: &'a [Frame],
    /// Whether columns that the frame dropped are searched next, as for a filter or sort.
    pub looks_below: bool,
    /// Searched first inside an aggregate's arguments, and otherwise after `frames`.
    pub ungrouped: Option<&'a Frame>,
    /// Earlier items of the select list.
    pub aliases: &'a [Item],
}

impl<'a> Scope<'a> {
    pub fn of(frame: &'a Frame) -> Self {
        Scope { frames: std::slice::from_ref(frame), ..Default::default() }
    }

    /// The groups of frames to search, in order.
    fn layers(&self) -> impl Iterator<Item = &'a [Frame]> + use<'a> {
        let looks_below = self.looks_below;
        let below = move |frames: &&'a [Frame]| {
            frames.first().filter(|frame| looks_below && frame.transparent).map(|frame| &*frame.inputs)
        };
        std::iter::successors(Some(self.frames), below).chain(self.ungrouped.map(std::slice::from_ref))
    }
}

/// A column, and the fields of it that a dotted name goes on to.
pub struct Found<'a> {
    pub column: Column,
    pub spelling: &'a str,
    pub fields: &'a [String],
}

impl Resolver<'_> {
    /// Resolves a dotted name. The column is given too if the name means a whole one.
    pub(crate) fn attribute(
        &mut self,
        parts: &[String],
        plan_id: Option<i64>,
        scope: &Scope,
    ) -> Result<(Term, Option<Column>)> {
        if let Some(plan_id) = plan_id {
            return self.descend(self.frame_column(parts, plan_id, scope)?);
        }
        if let Some((_, bound)) = self.bindings.iter().rev().find(|(name, _)| self.conf.same_name(name, &parts[0])) {
            return Ok((self.fields_of(bound.clone(), &parts[1..])?, None));
        }
        for frames in scope.layers() {
            if let Some(found) = self.find(parts, frames)? {
                return self.descend(found);
            }
        }
        if let [name] = parts
            && let Some(function) = BARE_FUNCTIONS.iter().find(|function| name.eq_ignore_ascii_case(function))
        {
            return Ok((self.term(&call(&function.replace("__", "_"), vec![]), scope)?, None));
        }
        if let Some(alias) = self.lateral_alias(&parts[0], scope.aliases)? {
            return Ok((self.fields_of(alias, &parts[1..])?, None));
        }
        for frame in self.outer.iter().rev() {
            if let Some(found) = self.find(parts, std::slice::from_ref(frame))? {
                let (term, _) = self.descend(found)?;
                return Ok((Term { text: format!("outer({})", term.text), ..term }, None));
            }
        }
        for length in (1..=parts.len().min(3)).rev() {
            if let Some(value) = self.environment.variable(&parts[..length]) {
                let name = &parts[length - 1];
                let term = Term {
                    expr: value,
                    text: format!("variablereference(system.session.{name})"),
                    name: Some(name.as_str().into()),
                };
                return Ok((self.fields_of(term, &parts[length..])?, None));
            }
        }
        Err(unresolved(parts, scope.frames))
    }

    fn lateral_alias(&self, name: &str, items: &[Item]) -> Result<Option<Term>> {
        let found = items.iter().filter(|item| item.aliased && self.conf.same_name(&item.name, name)).at_most_one();
        let ambiguous = |_| {
            Error::analysis("AMBIGUOUS_LATERAL_COLUMN_ALIAS", format!("Several earlier columns are named `{name}`."))
        };
        Ok(found.map_err(ambiguous)?.map(|item| {
            let expr = Expr::new(
                Op::Column(item.origin, item.name.clone()),
                vec![],
                item.expr.data_type.clone(),
                item.expr.nullable,
            );
            Term { expr, text: format!("lateralAliasReference({name})"), name: Some(name.into()) }
        }))
    }

    fn descend(&self, found: Found) -> Result<(Term, Option<Column>)> {
        let whole =
            Term { expr: found.column.to_expr(), text: found.spelling.to_owned(), name: Some(found.spelling.into()) };
        Ok((self.fields_of(whole, found.fields)?, found.fields.is_empty().then_some(found.column)))
    }

    fn fields_of(&self, base: Term, fields: &[String]) -> Result<Term> {
        fields.iter().try_fold(base, |base, field| {
            let key = unnamed(Expr::literal(field.as_str(), DataType::String), field);
            Ok(Term { name: Some(field.as_str().into()), ..extract(base, key, self.conf)? })
        })
    }

    /// Prefers the reading with the longest qualifier, and visible columns to hidden ones.
    pub(crate) fn find<'p>(&self, parts: &'p [String], frames: &[Frame]) -> Result<Option<Found<'p>>> {
        for visible in [true, false] {
            for length in (0..parts.len().min(4)).rev() {
                let (qualifier, name) = (&parts[..length], &parts[length]);
                let candidates = frames.iter().flat_map(|frame| match visible {
                    true => frame.named(name, self.conf),
                    false => {
                        let reachable = frame.hidden.iter().filter(|hidden| hidden.scan.is_some() || length > 0);
                        reachable
                            .map(|hidden| &hidden.column)
                            .filter(|column| self.conf.same_name(column.name(), name))
                            .collect()
                    }
                });
                let mut matches = candidates.filter(|column| self.has_qualifier(column, qualifier)).peekable();
                let Some(column) = matches.next() else { continue };
                if let Some(other) = matches.find(|other| other.origin != column.origin) {
                    let message = format!(
                        "The name {} is ambiguous: it could be {} or {}.",
                        dotted(parts),
                        full_name(column),
                        full_name(other)
                    );
                    return Err(Error::analysis("AMBIGUOUS_REFERENCE", message));
                }
                return Ok(Some(Found { column: column.clone(), spelling: name, fields: &parts[length + 1..] }));
            }
        }
        Ok(None)
    }

    /// The one column of a frame that a string such as `"a"` or `"t.a"` names.
    pub(crate) fn column_named(&mut self, frame: &Frame, name: &str) -> Result<Term> {
        Ok(self.attribute(&kindling_types::parse_identifier(name)?, None, &Scope::of(frame))?.0)
    }

    pub(crate) fn has_qualifier(&self, column: &Column, qualifier: &[String]) -> bool {
        qualifier.len() <= column.qualifier.len()
            && column.qualifier.iter().rev().zip(qualifier.iter().rev()).all(|(a, b)| self.conf.same_name(a, b))
    }

    /// `df.a`: finds the name in the frame with that plan id, then follows the column up to the scope.
    fn frame_column<'p>(&self, parts: &'p [String], plan_id: i64, scope: &Scope) -> Result<Found<'p>> {
        let outer = self.outer.iter().rev().map(std::slice::from_ref);
        for frames in scope.layers().chain(outer) {
            let mut reachable = Vec::new();
            for (depth, frame, owner) in frames
                .iter()
                .flat_map(|frame| frames_with_id(frame, plan_id).map(move |(depth, owner)| (depth, frame, owner)))
            {
                let found = self
                    .find(parts, std::slice::from_ref(owner))?
                    .ok_or_else(|| unresolved(parts, std::slice::from_ref(owner)))?;
                let mut present = frame.columns.iter().chain(frame.hidden.iter().map(|hidden| &hidden.column));
                let column = present.find(|column| column.origin == found.column.origin);
                reachable.extend(column.map(|column| (depth, Found { column: column.clone(), ..found })));
            }
            reachable.sort_by_key(|(depth, _)| *depth);
            if let [(first, _), (second, _), ..] = reachable[..]
                && (first > 0 || second == 0)
            {
                let message = format!(
                    "The column {} is ambiguous, because its DataFrame is on both sides of a join. Give each side a name with \
                     `alias`, and write `col(\"side.column\")`.",
                    dotted(parts)
                );
                return Err(Error::analysis("AMBIGUOUS_COLUMN_REFERENCE", message));
            }
            if !reachable.is_empty() {
                return Ok(reachable.swap_remove(0).1);
            }
        }
        Err(foreign_column(&dotted(parts)))
    }

    /// The columns that `df["*"]` stands for.
    pub(crate) fn frame_columns(&self, plan_id: i64, scope: &Scope) -> Result<Vec<Column>> {
        let mut found = scope.frames.iter().flat_map(|frame| {
            frames_with_id(frame, plan_id).filter_map(move |(_, owner)| {
                let wanted: HashSet<_> = owner.columns.iter().map(|column| column.origin).collect();
                let all = frame.columns.iter().chain(frame.hidden.iter().map(|hidden| &hidden.column));
                let present = all
                    .filter(|column| wanted.contains(&column.origin))
                    .map(|column| (column.origin, column))
                    .into_group_map();
                owner
                    .columns
                    .iter()
                    .map(|column| Some(present.get(&column.origin)?[0].clone()))
                    .collect::<Option<Vec<_>>>()
            })
        });
        match (found.next(), found.next()) {
            (Some(columns), None) => Ok(columns),
            (None, _) => Err(foreign_column("*")),
            _ => Err(Error::analysis("AMBIGUOUS_COLUMN_REFERENCE", "This DataFrame's `*` is on both sides of a join.")),
        }
    }
}

/// The topmost frames under `root` with a plan id, each with its depth.
pub fn frames_with_id(root: &Frame, plan_id: i64) -> impl Iterator<Item = (usize, &Frame)> {
    let mut pending = vec![(0, root)];
    std::iter::from_fn(move || {
        loop {
            let (depth, frame) = pending.pop()?;
            if frame.plan_id == Some(plan_id) {
                return Some((depth, frame));
            }
            pending.extend(frame.inputs.iter().map(|input| (depth + 1, input)));
        }
    })
}

fn foreign_column(name: &str) -> Error {
    let message = format!(
        "The column {name} belongs to another DataFrame, or was replaced or dropped, as in `df1.select(df2.a)`."
    );
    Error::analysis("CANNOT_RESOLVE_DATAFRAME_COLUMN", message)
}

fn full_name(column: &Column) -> String {
    dotted(&[&column.qualifier[..], &[column.name().to_string()]].concat())
}

pub fn unresolved(parts: &[String], frames: &[Frame]) -> Error {
    let missing = format!("A column, variable, or function parameter with name {} cannot be resolved.", dotted(parts));
    let wanted = parts.iter().map(|part| quote_if_needed(part)).join(".");
    let columns = frames.iter().flat_map(|frame| frame.columns.iter());
    let nearest = columns.sorted_by_cached_key(|column| strsim::levenshtein(column.name(), &wanted)).take(5);
    let suggestions = nearest
        .map(|column| if parts.len() > 1 { full_name(column) } else { dotted(&[column.name().to_string()]) })
        .join(", ");
    if suggestions.is_empty() {
        return Error::analysis("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", missing);
    }
    Error::analysis(
        "UNRESOLVED_COLUMN.WITH_SUGGESTION",
        format!("{missing} Did you mean one of the following? [{suggestions}]."),
    )
}
