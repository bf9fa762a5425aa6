//! A nested type that grows to fit the values seen. Whatever cannot be reconciled becomes a string.

use indexmap::IndexMap;
use kindling_types::{DataType, Field};

pub enum Shape {
    Scalar(DataType),
    Array(Box<Shape>),
    Struct(IndexMap<String, Shape>),
}

impl Default for Shape {
    fn default() -> Self {
        Shape::Scalar(DataType::Null)
    }
}

impl Shape {
    pub fn add(&mut self, found: DataType, widen: fn(DataType, DataType) -> DataType) {
        match self {
            _ if found == DataType::Null => {}
            Shape::Scalar(so_far) if *so_far == found => {}
            Shape::Scalar(so_far) => *so_far = widen(so_far.clone(), found),
            _ => *self = Shape::Scalar(DataType::String),
        }
    }

    pub fn become_struct(&mut self) -> bool {
        match self {
            Shape::Scalar(DataType::Null) => *self = Shape::Struct(IndexMap::new()),
            Shape::Struct(_) => {}
            _ => *self = Shape::Scalar(DataType::String),
        }
        matches!(self, Shape::Struct(_))
    }

    /// Gives the elements' shape.
    pub fn become_array(&mut self) -> Option<&mut Shape> {
        match self {
            Shape::Scalar(DataType::Null) => *self = Shape::Array(Box::default()),
            Shape::Array(_) => {}
            _ => *self = Shape::Scalar(DataType::String),
        }
        if let Shape::Array(element) = self { Some(element) } else { None }
    }

    /// A struct's field, which is added if it is new. It is looked for first at `expected`.
    pub fn field(&mut self, name: &str, expected: usize) -> &mut Shape {
        let Shape::Struct(fields) = self else { return self };
        let index = match fields.get_index(expected) {
            Some((field, _)) if field == name => expected,
            _ => fields.get_index_of(name).unwrap_or_else(|| fields.insert_full(name.to_owned(), Shape::default()).0),
        };
        &mut fields[index]
    }

    /// Fields are sorted by name. Empty structs are dropped, and what was always null is dropped or is a string.
    pub fn into_type(self, drops_null: bool) -> Option<DataType> {
        match self {
            Shape::Scalar(DataType::Null) => (!drops_null).then_some(DataType::String),
            Shape::Scalar(data_type) => Some(data_type),
            Shape::Array(element) => Some(DataType::array(element.into_type(drops_null)?, true)),
            Shape::Struct(_) => {
                Some(self.into_columns(drops_null)).filter(|fields| !fields.is_empty()).map(DataType::structure)
            }
        }
    }

    pub fn into_columns(self, drops_null: bool) -> Vec<Field> {
        let Shape::Struct(fields) = self else { return vec![] };
        let sorted = fields.sorted_by(|a, _, b, _| a.encode_utf16().cmp(b.encode_utf16()));
        sorted.filter_map(|(name, shape)| Some(Field::new(name, shape.into_type(drops_null)?, true))).collect()
    }
}
