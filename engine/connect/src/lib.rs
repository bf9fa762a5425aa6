//! The Spark Connect messages.

#[allow(clippy::all)]
mod generated {
    include!(concat!(env!("OUT_DIR"), "/spark.connect.rs"));
}

pub use generated::*;
