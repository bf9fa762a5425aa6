//! A cursor over tokens, and the pieces of grammar that every part shares.

use std::collections::HashMap;

use kindling_connect::Expression;
use kindling_connect::expression::ExprType;
use kindling_connect::syntax::Phrase;
use kindling_types::{DataType, Error, Result};

use crate::Name;
use crate::tokens::{Kind, Token, tokenize};

const MAX_NESTING: usize = 200;

/// Values for `:name` and `?`. They are put in as expressions, never as text.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub named: HashMap<String, Expression>,
    pub positional: Vec<Expression>,
    /// Session variables that hold strings, by lower-case name, for `IDENTIFIER(variable)`.
    pub variables: HashMap<String, String>,
}

pub struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    arguments: &'a Arguments,
    pub position: usize,
    nesting: usize,
}

impl<'a> Parser<'a> {
    pub fn whole<T>(text: &'a str, arguments: &'a Arguments, parse: fn(&mut Self) -> Result<T>) -> Result<T> {
        let mut parser = Parser { text, tokens: tokenize(text)?, arguments, position: 0, nesting: 0 };
        if parser.at_end() {
            return Err(Error::parse("PARSE_EMPTY_STATEMENT", "Syntax error: the statement is empty."));
        }
        let parsed = parse(&mut parser)?;
        while parser.eat(";") {}
        if parser.at_end() { Ok(parsed) } else { Err(parser.unexpected()) }
    }

    fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn kind(&self, ahead: usize) -> &Kind {
        &self.token(ahead).kind
    }

    pub fn spelling(&self, ahead: usize) -> &'a str {
        &self.text[self.token(ahead).span.clone()]
    }

    pub fn at_end(&self) -> bool {
        *self.kind(0) == Kind::End
    }

    pub fn advance(&mut self) -> &'a str {
        let spelling = self.spelling(0);
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        spelling
    }

    /// The source text from an earlier position up to here.
    pub fn text_since(&self, position: usize) -> &'a str {
        if position < self.position {
            &self.text[self.tokens[position].span.start..self.tokens[self.position - 1].span.end]
        } else {
            ""
        }
    }

    /// Whether these keywords and symbols, separated by spaces, stand `ahead` tokens on.
    pub fn sees_at(&self, ahead: usize, words: &str) -> bool {
        words.split(' ').enumerate().all(|(index, word)| self.spelling(ahead + index).eq_ignore_ascii_case(word))
    }

    pub fn sees(&self, words: &str) -> bool {
        self.sees_at(0, words)
    }

    pub fn sees_any(&self, choices: &[&str]) -> bool {
        choices.iter().any(|words| self.sees(words))
    }

    pub fn eat(&mut self, words: &str) -> bool {
        let found = self.sees(words);
        if found {
            self.position += words.split(' ').count();
        }
        found
    }

    pub fn eat_any(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|words| self.eat(words))
    }

    pub fn expect(&mut self, words: &str) -> Result<()> {
        if self.eat(words) { Ok(()) } else { Err(self.unexpected()) }
    }

    /// Parses what follows `words`, if they are next.
    pub fn after<T>(&mut self, words: &str, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(words).then(|| parse(self)).transpose()
    }

    pub fn unexpected(&self) -> Error {
        let near = if self.at_end() { "end of input".to_owned() } else { format!("'{}'", self.spelling(0)) };
        self.error("PARSE_SYNTAX_ERROR", &format!("Syntax error at or near {near}."))
    }

    /// An error that shows its place in the text.
    pub fn error(&self, condition: &str, message: &str) -> Error {
        let (before, after) = self.text.split_at(self.token(0).span.start);
        let line_start = before.rsplit('\n').next().unwrap_or("");
        let (line, column) = (before.matches('\n').count() + 1, line_start.chars().count());
        let line_end = after.lines().next().unwrap_or("");
        let pointer = "-".repeat(column);
        Error::parse(
            condition,
            format!("{message} (line {line}, pos {column})\n\n{line_start}{line_end}\n{pointer}^^^"),
        )
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting == MAX_NESTING {
            return Err(Error::Limit(format!("SQL can be nested at most {MAX_NESTING} deep.")));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn parenthesized<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let parsed = parse(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    /// `(a, b)` or `()`.
    pub fn tuple<T>(&mut self, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|parser| if parser.sees(")") { Ok(vec![]) } else { parser.list(item) })
    }

    /// `(a, b)` or a lone `a`.
    pub fn one_or_tuple<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.sees("(") { self.tuple(item) } else { Ok(vec![item(self)?]) }
    }

    /// How far ahead the token after the parenthesis that closes the one at `ahead` is.
    pub fn past_parentheses(&self, mut ahead: usize) -> usize {
        let mut depth = 0;
        loop {
            depth += i32::from(self.spelling(ahead) == "(") - i32::from(self.spelling(ahead) == ")");
            ahead += 1;
            if depth <= 0 || *self.kind(ahead) == Kind::End {
                return ahead;
            }
        }
    }

    pub fn sees_identifier(&self, ahead: usize) -> bool {
        matches!(self.kind(ahead), Kind::Word | Kind::Quoted(_))
    }

    pub fn identifier(&mut self) -> Result<String> {
        let name = match self.kind(0) {
            Kind::Quoted(name) => name.clone(),
            Kind::Word if self.spelling(0).is_ascii() => self.spelling(0).to_owned(),
            Kind::Word => {
                let message = format!("The name {0} must be written in backticks: `{0}`.", self.spelling(0));
                return Err(self.error("INVALID_IDENTIFIER", &message));
            }
            _ => return Err(self.unexpected()),
        };
        self.advance();
        Ok(name)
    }

    /// `a.b.c`, or `IDENTIFIER('a.b.c')`.
    pub fn name(&mut self) -> Result<Name> {
        let mut parts = Vec::new();
        loop {
            if self.sees("IDENTIFIER (") {
                self.advance();
                let written = self.parenthesized(Self::expression)?;
                parts.extend(crate::parse_name(&self.constant_text(&written)?)?);
            } else {
                parts.push(self.identifier()?);
            }
            if !(self.sees_identifier(1) && self.eat(".")) {
                return Ok(parts);
            }
        }
    }

    fn constant_text(&self, expression: &Expression) -> Result<String> {
        let text = match (&expression.expr_type, expression.as_phrase()) {
            (_, Some(Phrase::Literal(value, _))) => value.as_str().map(str::to_owned),
            (_, Some(Phrase::Call(call))) if call.name == ["concat"] => {
                Some(call.arguments.iter().map(|part| self.constant_text(part)).collect::<Result<_>>()?)
            }
            (Some(ExprType::Literal(literal)), _) => literal.to_spark()?.0.as_str().map(str::to_owned),
            (Some(ExprType::UnresolvedAttribute(variable)), _) => {
                self.arguments.variables.get(&variable.unparsed_identifier.trim_matches('`').to_lowercase()).cloned()
            }
            _ => None,
        };
        text.ok_or_else(|| Error::analysis("NOT_A_CONSTANT_STRING.NOT_CONSTANT", "A constant string is needed here."))
    }

    /// A string literal, or a parameter that holds one. Neighbouring literals are joined.
    pub fn string(&mut self) -> Result<String> {
        if let Some(parameter) = self.parameter()? {
            return self.constant_text(&parameter);
        }
        let mut joined = None::<String>;
        while let Kind::Text(text) = self.kind(0) {
            joined.get_or_insert_default().push_str(text);
            self.advance();
        }
        joined.ok_or_else(|| self.unexpected())
    }

    /// The next token, which is a string literal, without joining its neighbour.
    pub fn single_string(&mut self) -> String {
        let text = if let Kind::Text(text) = self.kind(0) { text.clone() } else { String::new() };
        self.advance();
        text
    }

    pub fn sees_string(&self, ahead: usize) -> bool {
        matches!(self.kind(ahead), Kind::Text(_))
    }

    pub fn parameter(&mut self) -> Result<Option<Expression>> {
        let (name, value) = if self.sees("?") {
            let earlier =
                self.tokens[..self.position].iter().filter(|token| &self.text[token.span.clone()] == "?").count();
            self.advance();
            (format!("_{earlier}"), self.arguments.positional.get(earlier))
        } else if self.sees_identifier(1) && self.eat(":") {
            let name = self.identifier()?;
            (name.clone(), self.arguments.named.get(&name))
        } else {
            return Ok(None);
        };
        let unbound =
            || Error::analysis("UNBOUND_SQL_PARAMETER", format!("No value was given for the parameter `{name}`."));
        value.cloned().map(Some).ok_or_else(unbound)
    }

    pub fn data_type(&mut self) -> Result<DataType> {
        let start = self.position;
        if *self.kind(0) != Kind::Word {
            return Err(self.unexpected());
        }
        let name = self.advance().to_lowercase();
        if self.sees("(") {
            self.position += self.past_parentheses(0);
        } else if matches!(name.as_str(), "array" | "map" | "struct") && self.sees_any(&["<", "<>"]) {
            let mut depth = 0;
            loop {
                if *self.kind(0) == Kind::Symbol {
                    depth +=
                        self.spelling(0).matches('<').count() as i32 - self.spelling(0).matches('>').count() as i32;
                }
                if self.advance().is_empty() || depth <= 0 {
                    break;
                }
            }
        } else if name == "interval" {
            while self.eat_any(&["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "TO"]).is_some() {}
        }
        self.eat("WITHOUT TIME ZONE");
        self.after("COLLATE", Self::identifier)?;
        DataType::parse(self.text_since(start))
    }
}
