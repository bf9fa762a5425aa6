//! The binary form of `VARIANT`, as the Parquet project specifies it.
//!
//! A value starts with a byte whose low two bits are a basic type. Objects name their fields by position in a
//! dictionary, the metadata. Clients see these bytes, so the builder makes the same choices as Spark's.

mod build;
mod read;

pub use build::VariantBuilder;
pub use read::{Content, Variant};

const PRIMITIVE: u8 = 0;
const SHORT_STRING: u8 = 1;
const OBJECT: u8 = 2;
const ARRAY: u8 = 3;

/// The primitive types' numbers.
mod code {
    pub const NULL: u8 = 0;
    pub const TRUE: u8 = 1;
    pub const FALSE: u8 = 2;
    /// Then 16, 32 and 64 bits.
    pub const INT8: u8 = 3;
    pub const INT64: u8 = 6;
    pub const DOUBLE: u8 = 7;
    /// Then 8 and 16 bytes.
    pub const DECIMAL4: u8 = 8;
    pub const DECIMAL16: u8 = 10;
    pub const DATE: u8 = 11;
    pub const TIMESTAMP: u8 = 12;
    pub const TIMESTAMP_NTZ: u8 = 13;
    pub const FLOAT: u8 = 14;
    pub const BINARY: u8 = 15;
    pub const STRING: u8 = 16;
    pub const UUID: u8 = 20;
}
