//! The page's logic, without a browser: a notebook and its formats, what running it does, and how plans are drawn.

pub mod advice;
pub mod course;
mod document;
pub mod examples;
pub mod ipynb;
pub mod link;
pub mod markdown;
mod merge;
pub mod output;
pub mod plan;
pub mod script;
pub mod session;
mod shared;
pub mod stored;
pub mod text;
pub mod timings;

pub use document::{Attachment, Bundle, Cell, Kind, MAX_EXECUTORS, Notebook};
pub use merge::merge;
pub use shared::Shared;
