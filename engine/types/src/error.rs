//! The engine's one error type, sorted by what the caller does next.

use std::fmt;

use arrow::error::ArrowError;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Error {
    /// A mistake that Spark reports too. `condition` is empty where Spark gives none.
    Spark {
        exception: Exception,
        condition: String,
        message: String,
    },
    /// The user's Python raised; holds the formatted traceback.
    Python(String),
    /// Spark can do this and Kindling cannot; names the feature.
    Unsupported(String),
    /// A stated limit was passed; names the limit and the remedy.
    Limit(String),
    /// The host must first supply this path or URL; the request is then retried.
    Need(String),
    /// A job that this request depends on is still running; the request is retried when it ends.
    Pending,
    Cancelled,
    /// Our bug.
    Internal(String),
}

/// The JVM exception class that the client turns into its Python twin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exception {
    Analysis,
    Parse,
    Arithmetic,
    ArrayIndexOutOfBounds,
    ClassNotFound,
    DateTime,
    IllegalArgument,
    NoSuchElement,
    NumberFormat,
    Runtime,
    Spark,
    UnsupportedOperation,
    Upgrade,
}

impl Error {
    pub fn spark(exception: Exception, condition: &str, message: impl Into<String>) -> Self {
        Error::Spark { exception, condition: condition.to_owned(), message: message.into() }
    }

    pub fn analysis(condition: &str, message: impl Into<String>) -> Self {
        Error::spark(Exception::Analysis, condition, message)
    }

    pub fn parse(condition: &str, message: impl Into<String>) -> Self {
        Error::spark(Exception::Parse, condition, message)
    }

    pub fn unsupported(feature: impl Into<String>) -> Self {
        Error::Unsupported(feature.into())
    }

    pub fn internal(message: impl fmt::Display) -> Self {
        Error::Internal(message.to_string())
    }

    pub fn condition(&self) -> Option<&str> {
        match self {
            Error::Spark { condition, .. } if !condition.is_empty() => Some(condition),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Spark { condition, message, .. } if condition.is_empty() => f.write_str(message),
            Error::Spark { condition, message, .. } => write!(f, "[{condition}] {message}"),
            Error::Python(text) | Error::Limit(text) => f.write_str(text),
            Error::Unsupported(feature) => write!(f, "Kindling does not support {feature}."),
            Error::Need(address) => write!(f, "{address} has not been fetched."),
            Error::Pending => f.write_str("A job is still running."),
            Error::Cancelled => f.write_str("The job was cancelled."),
            Error::Internal(message) => write!(f, "Kindling hit a bug of its own: {message}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        let mut causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| cause.source());
        causes.find_map(|cause| cause.downcast_ref::<Error>().cloned()).unwrap_or_else(|| Error::internal(&error))
    }
}
