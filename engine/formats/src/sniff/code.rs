//! The line of Python, as it is put together.

use kindling_types::SqlConf;

use super::ReadLine;
use crate::charset::ALL_CHARSETS;
use crate::json::write_string;
use crate::options::Settings;
use crate::{Format, Options};

const WIDTH: usize = 88;

pub struct Line {
    pub path: String,
    /// What the file is examined with. Only those that it turns out to need are also arguments.
    pub options: Options,
    pub conf: SqlConf,
    pub needs_all_charsets: bool,
    arguments: Vec<String>,
    /// Each later method, with its arguments.
    calls: Vec<(&'static str, Vec<String>)>,
    notes: Vec<String>,
}

impl Line {
    pub fn new(path: &str, conf: SqlConf) -> Line {
        // To Spark these characters make a path a glob.
        let is_glob = |c: char| "*?[]{}\\".contains(c) && !path.contains("://");
        let escaped: String = path.chars().flat_map(|c| is_glob(c).then_some('\\').into_iter().chain([c])).collect();
        let arguments = vec![literal(&escaped)];
        Line {
            path: path.to_owned(),
            options: Options::new(),
            conf,
            needs_all_charsets: false,
            arguments,
            calls: vec![],
            notes: vec![],
        }
    }

    pub fn settings(&self) -> Settings<'_> {
        Settings { options: &self.options, conf: &self.conf }
    }

    /// Examines the file with an option that the line may not need.
    pub fn assume(&mut self, name: &str, value: &str) {
        self.options.insert(name.to_lowercase(), value.to_owned());
    }

    pub fn option(&mut self, name: &str, value: &str) {
        self.assume(name, value);
        self.arguments.push(format!("{name}={}", literal(value)));
    }

    pub fn flag(&mut self, name: &str) {
        let argument = format!("{name}=True");
        self.assume(name, "true");
        if !self.arguments.contains(&argument) {
            self.arguments.push(argument);
        }
    }

    pub fn then(&mut self, method: &'static str, arguments: Vec<String>) {
        self.calls.push((method, arguments));
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }

    pub fn finish(self, format: Format) -> ReadLine {
        let mut code = String::from("spark.read");
        for (method, arguments) in [(format.name(), self.arguments)].into_iter().chain(self.calls) {
            let joined = arguments.join(", ");
            let fits = code.lines().last().unwrap_or_default().len() + method.len() + joined.len() + 3 <= WIDTH;
            code += &if fits {
                format!(".{method}({joined})")
            } else {
                format!(".{method}(\n    {},\n)", arguments.join(",\n    "))
            };
        }
        let setup =
            if self.needs_all_charsets { format!("spark.conf.set(\"{ALL_CHARSETS}\", True)\n") } else { String::new() };
        ReadLine { setup, code, notes: self.notes }
    }
}

/// A Python string. JSON's escapes are all Python's too.
pub fn literal(text: &str) -> String {
    if text == "\"" {
        return "'\"'".into();
    }
    let mut quoted = String::new();
    write_string(&mut quoted, text);
    quoted
}
