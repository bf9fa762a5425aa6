//! Rows as Python pickles, with the type handling of Spark's JVM side.

mod convert;
mod java;
mod read;
mod write;

pub use convert::Converter;
pub use read::{Object, Pickle};
pub use write::{pickle_rows, pickle_value};

/// The opcodes that Python's `pickletools` documents.
mod op {
    pub const MARK: u8 = b'(';
    pub const STOP: u8 = b'.';
    pub const POP: u8 = b'0';
    pub const INT: u8 = b'J';
    pub const INT1: u8 = b'K';
    pub const INT2: u8 = b'M';
    pub const NONE: u8 = b'N';
    pub const REDUCE: u8 = b'R';
    pub const TEXT: u8 = b'X';
    pub const APPEND: u8 = b'a';
    pub const BUILD: u8 = b'b';
    pub const GLOBAL: u8 = b'c';
    pub const EMPTY_DICT: u8 = b'}';
    pub const APPENDS: u8 = b'e';
    pub const GET: u8 = b'h';
    pub const LONG_GET: u8 = b'j';
    pub const EMPTY_LIST: u8 = b']';
    pub const PUT: u8 = b'q';
    pub const SET_ITEM: u8 = b's';
    pub const TUPLE: u8 = b't';
    pub const EMPTY_TUPLE: u8 = b')';
    pub const SET_ITEMS: u8 = b'u';
    pub const FLOAT: u8 = b'G';
    pub const BYTES: u8 = b'B';
    pub const SHORT_BYTES: u8 = b'C';
    pub const PROTOCOL: u8 = 0x80;
    pub const NEW_OBJECT: u8 = 0x81;
    pub const TUPLE1: u8 = 0x85;
    pub const TUPLE3: u8 = 0x87;
    pub const TRUE: u8 = 0x88;
    pub const FALSE: u8 = 0x89;
    pub const LONG1: u8 = 0x8a;
    pub const LONG4: u8 = 0x8b;
    pub const SHORT_TEXT: u8 = 0x8c;
    pub const EMPTY_SET: u8 = 0x8f;
    pub const ADD_ITEMS: u8 = 0x90;
    pub const FROZEN_SET: u8 = 0x91;
    pub const STACK_GLOBAL: u8 = 0x93;
    pub const MEMOIZE: u8 = 0x94;
    pub const FRAME: u8 = 0x95;
    pub const BYTE_ARRAY: u8 = 0x96;
}
