//! What `kindling.compare` reports. Times are in milliseconds.

use kindling_report::PythonMetrics;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Comparison {
    pub title: String,
    pub rows: u64,
    pub repeats: u64,
    pub agree: bool,
    pub results: Vec<Timing>,
    pub differences: Vec<Difference>,
    pub skipped: Vec<Skipped>,
    pub markdown: String,
    pub csv: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Timing {
    pub label: String,
    pub median: f64,
    pub min: f64,
    pub max: f64,
    /// To the fastest.
    pub ratio: f64,
    /// `None` on a real cluster, which gives only wall times.
    pub parts: Option<Parts>,
    pub peak_memory: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Parts {
    pub engine: f64,
    pub serialize: f64,
    pub convert_in: f64,
    pub user: f64,
    pub convert_out: f64,
}

impl Parts {
    pub const LABELS: [&str; 5] = ["Engine", "Serialising", "Converting to Python", "Your function", "Converting back"];

    pub fn values(&self) -> [f64; 5] {
        [self.engine, self.serialize, self.convert_in, self.user, self.convert_out]
    }

    pub fn total(&self) -> f64 {
        self.values().iter().sum()
    }
}

impl From<&PythonMetrics> for Parts {
    fn from(&PythonMetrics { serialize, convert_in, user, convert_out, .. }: &PythonMetrics) -> Parts {
        Parts { engine: 0.0, serialize, convert_in, user, convert_out }
    }
}

/// The first rows where an alternative disagrees with the first one.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Difference {
    pub label: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Skipped {
    pub label: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Sweep {
    pub title: String,
    pub axis: String,
    pub values: Vec<f64>,
    pub series: Vec<Series>,
    pub agree: bool,
    pub markdown: String,
    pub csv: String,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Series {
    pub label: String,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Point {
    pub value: f64,
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

/// The name of PySpark's `PythonEvalType`.
pub fn mode(eval_type: i32) -> &'static str {
    match eval_type {
        100 => "pickled udf",
        101 => "Arrow-optimised udf",
        200 => "pandas_udf",
        204 => "pandas_udf, iterator",
        202 | 203 | 217 => "pandas_udf, aggregate",
        201 | 206 | 216 => "applyInPandas",
        205 => "mapInPandas",
        207 => "mapInArrow",
        209 | 210 | 215 => "applyInArrow",
        250 => "arrow_udf",
        251 => "arrow_udf, iterator",
        252..=254 => "arrow_udf, aggregate",
        300 => "pickled udtf",
        301 => "Arrow-optimised udtf",
        302 => "arrow_udtf",
        _ => "Python",
    }
}

/// Whether other modes can be derived from a function of this type.
pub fn is_scalar(eval_type: i32) -> bool {
    matches!(eval_type, 100 | 101 | 200 | 250)
}
