//! The settings that decide a query's answer. They travel with every task.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SqlConf {
    pub ansi: bool,
    pub case_sensitive: bool,
    /// `spark.sql.session.timeZone`, as the user spelled it.
    pub time_zone: String,
    /// When the query started, in microseconds since the epoch.
    pub now: i64,
    pub default_parallelism: u32,
    pub shuffle_partitions: u32,
    /// Every setting that the user changed, for the rarely read ones.
    pub changed: BTreeMap<String, String>,
}

impl SqlConf {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.changed.get(key).map(String::as_str)
    }

    pub fn flag(&self, key: &str, default: bool) -> bool {
        self.get(key).map_or(default, |value| value.trim().eq_ignore_ascii_case("true"))
    }

    /// A size such as `10MB`, `64k` or `-1`, in bytes.
    pub fn bytes(&self, key: &str, default: i64) -> i64 {
        let parse = |text: &str| {
            let text = text.trim().to_ascii_lowercase();
            let number = text.trim_end_matches(char::is_alphabetic);
            let power = ["", "k", "m", "g", "t", "p"]
                .iter()
                .position(|unit| *unit == text[number.len()..].trim_end_matches('b'))?;
            number.trim().parse::<i64>().ok()?.checked_mul(1 << (10 * power))
        };
        self.get(key).and_then(parse).unwrap_or(default)
    }

    /// Whether two identifiers name the same thing.
    pub fn same_name(&self, a: &str, b: &str) -> bool {
        match (self.case_sensitive, a.is_ascii() || b.is_ascii()) {
            (true, _) => a == b,
            (false, true) => a.eq_ignore_ascii_case(b),
            (false, false) => a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase)),
        }
    }
}

impl Default for SqlConf {
    fn default() -> Self {
        SqlConf {
            ansi: true,
            case_sensitive: false,
            time_zone: "UTC".into(),
            now: 0,
            default_parallelism: 2,
            shuffle_partitions: 4,
            changed: BTreeMap::new(),
        }
    }
}
