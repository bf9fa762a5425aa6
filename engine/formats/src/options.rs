//! Typed access to a reader's or writer's options.

use std::str::FromStr;

use kindling_types::{Error, Exception, Result, SqlConf};

use crate::Options;

/// Options are named here as Spark's manual spells them. As in Spark, one that belongs to no format has no effect.
#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub options: &'a Options,
    pub conf: &'a SqlConf,
}

impl<'a> Settings<'a> {
    pub fn get(self, name: &str) -> Option<&'a str> {
        self.options.get(&name.to_ascii_lowercase()).map(String::as_str)
    }

    pub fn text(self, name: &str, default: &str) -> String {
        self.get(name).unwrap_or(default).to_owned()
    }

    pub fn flag(self, name: &str, default: bool) -> Result<bool> {
        match self.get(name) {
            None => Ok(default),
            Some(value) => value.to_ascii_lowercase().parse().map_err(|_| invalid(name, value, "true or false")),
        }
    }

    /// A flag whose default is a setting of the session.
    pub fn flag_or_conf(self, name: &str, key: &str, default: bool) -> Result<bool> {
        self.flag(name, self.conf.flag(key, default))
    }

    pub fn number<T: FromStr>(self, name: &str, default: T) -> Result<T> {
        self.get(name).map_or(Ok(default), |value| value.parse().map_err(|_| invalid(name, value, "a number")))
    }

    /// Refuses an option of Spark's that Kindling lacks, unless its value is one of those that change nothing.
    pub fn refuse(self, name: &str, harmless: &[&str]) -> Result<()> {
        match self.get(name) {
            Some(value) if !harmless.iter().any(|allowed| allowed.eq_ignore_ascii_case(value)) => {
                Err(Error::unsupported(format!("the option {name} = '{value}'")))
            }
            _ => Ok(()),
        }
    }

    pub fn line_separator(self) -> Result<Option<&'a str>> {
        match self.get("lineSep") {
            Some("") => Err(invalid("lineSep", "", "at least one character")),
            separator => Ok(separator),
        }
    }
}

pub fn invalid(name: &str, value: &str, expected: &str) -> Error {
    Error::spark(Exception::IllegalArgument, "", format!("The option {name} must be {expected}, but is '{value}'."))
}
