//! Pickles Arrow values in Spark's internal form: dates as days, structs as tuples.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::*;
use kindling_types::{DataType, Error, Result, SqlConf, Value};

use super::{java, op};

/// Appends the pickle of one row's value.
type Writer<'a> = Box<dyn Fn(&mut Vec<u8>, usize) + 'a>;

/// A list with one tuple for each row.
pub fn pickle_rows(columns: &[ArrayRef], types: &[DataType], rows: usize, conf: &SqlConf) -> Result<Vec<u8>> {
    let columns = columns.iter().map(kindling_types::stray_bytes::replace).collect::<Result<Vec<_>>>()?;
    let write = tuple(columns.iter().zip(types), binary_as_bytes(conf))?;
    Ok(pickle(|out| list(out, 0..rows, &write)))
}

pub fn pickle_value(value: &Value, data_type: &DataType, conf: &SqlConf) -> Result<Vec<u8>> {
    let array = value.to_array(data_type)?;
    let write = writer(&array, data_type, binary_as_bytes(conf))?;
    Ok(pickle(|out| write(out, 0)))
}

fn binary_as_bytes(conf: &SqlConf) -> bool {
    conf.flag("spark.sql.execution.pyspark.binaryAsBytes", true)
}

fn pickle(body: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut out = vec![op::PROTOCOL, 5, op::GLOBAL];
    out.extend(b"decimal\nDecimal\n");
    out.extend([op::PUT, 0, op::POP]);
    body(&mut out);
    out.push(op::STOP);
    out
}

fn writer<'a>(array: &'a ArrayRef, data_type: &DataType, as_bytes: bool) -> Result<Writer<'a>> {
    let write: Writer<'a> = match data_type {
        DataType::Null => Box::new(|out, _| out.push(op::NONE)),
        DataType::Boolean => {
            let values = array.as_boolean();
            Box::new(move |out, row| out.push(if values.value(row) { op::TRUE } else { op::FALSE }))
        }
        DataType::Byte => integers::<Int8Type>(array),
        DataType::Short => integers::<Int16Type>(array),
        DataType::Int => integers::<Int32Type>(array),
        DataType::Long => integers::<Int64Type>(array),
        DataType::Date => integers::<Date32Type>(array),
        DataType::Time(_) => integers::<Time64NanosecondType>(array),
        DataType::Timestamp | DataType::TimestampNtz => integers::<TimestampMicrosecondType>(array),
        DataType::YearMonthInterval(..) => integers::<IntervalYearMonthType>(array),
        DataType::DayTimeInterval(..) => integers::<DurationMicrosecondType>(array),
        DataType::Float => floats::<Float32Type>(array),
        DataType::Double => floats::<Float64Type>(array),
        DataType::Decimal(..) => {
            let values = array.as_primitive::<Decimal128Type>();
            Box::new(move |out, row| {
                out.extend([op::GET, 0]);
                sized(out, op::TEXT, values.value_as_string(row).as_bytes());
                out.extend([op::TUPLE1, op::REDUCE]);
            })
        }
        DataType::String | DataType::Char(_) | DataType::Varchar(_) => {
            let values = array.as_string::<i32>();
            Box::new(move |out, row| sized(out, op::TEXT, values.value(row).as_bytes()))
        }
        DataType::Binary => {
            let (values, opcode) = (array.as_binary::<i32>(), if as_bytes { op::BYTES } else { op::BYTE_ARRAY });
            Box::new(move |out, row| sized(out, opcode, values.value(row)))
        }
        DataType::Array(element, _) => {
            let lists = array.as_list::<i32>();
            let write = writer(lists.values(), element, as_bytes)?;
            Box::new(move |out, row| list(out, span(lists.value_offsets(), row), &write))
        }
        DataType::Map(key, value, _) => {
            let maps = array.as_map();
            let (write_key, write_value) =
                (writer(maps.keys(), key, as_bytes)?, writer(maps.values(), value, as_bytes)?);
            let is_long = **key == DataType::Long;
            Box::new(move |out, row| {
                let mut entries: Vec<_> = span(maps.value_offsets(), row).collect();
                let buckets = java::fitting_table(entries.len());
                java::sort_as_hash_map(&mut entries, buckets, |&entry| match Value::at(maps.keys(), entry) {
                    Value::String(text) => java::text_hash(&text),
                    Value::Int(number) => java::integer_hash(number, is_long),
                    _ => 0,
                });
                out.extend([op::EMPTY_DICT, op::MARK]);
                for entry in entries {
                    write_key(out, entry);
                    write_value(out, entry);
                }
                out.push(op::SET_ITEMS);
            })
        }
        DataType::Struct(fields) => {
            tuple(array.as_struct().columns().iter().zip(fields.iter().map(|field| &field.data_type)), as_bytes)?
        }
        DataType::Variant => Box::new(|out, row| {
            out.extend([op::EMPTY_DICT, op::MARK]);
            for (name, part) in ["value", "metadata"].iter().zip(array.as_struct().columns()) {
                sized(out, op::TEXT, name.as_bytes());
                sized(out, op::BYTE_ARRAY, part.as_binary::<i32>().value(row));
            }
            out.push(op::SET_ITEMS);
        }),
        DataType::UserDefined(udt) => return writer(array, &udt.sql_type, as_bytes),
        DataType::CalendarInterval => return Err(Error::unsupported("calendar intervals in pickled functions")),
    };
    Ok(match array.nulls() {
        Some(nulls) => Box::new(move |out, row| if nulls.is_null(row) { out.push(op::NONE) } else { write(out, row) }),
        None => write,
    })
}

fn tuple<'a, 'b>(columns: impl Iterator<Item = (&'a ArrayRef, &'b DataType)>, as_bytes: bool) -> Result<Writer<'a>> {
    let writers = columns.map(|(column, data_type)| writer(column, data_type, as_bytes)).collect::<Result<Vec<_>>>()?;
    let is_short = (1..=3).contains(&writers.len());
    Ok(Box::new(move |out, row| {
        if !is_short {
            out.push(op::MARK);
        }
        writers.iter().for_each(|write| write(out, row));
        out.push(if is_short { op::TUPLE1 + writers.len() as u8 - 1 } else { op::TUPLE });
    }))
}

fn list(out: &mut Vec<u8>, rows: Range<usize>, write: &Writer) {
    out.extend([op::EMPTY_LIST, op::MARK]);
    rows.for_each(|row| write(out, row));
    out.push(op::APPENDS);
}

fn integers<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &ArrayRef) -> Writer<'_> {
    let values = array.as_primitive::<T>().values();
    Box::new(move |out, row| {
        let value: i64 = values[row].into();
        if let Ok(short) = i32::try_from(value) {
            out.push(op::INT);
            out.extend_from_slice(&short.to_le_bytes());
        } else {
            out.extend_from_slice(&[op::LONG1, 8]);
            out.extend_from_slice(&value.to_le_bytes());
        }
    })
}

fn floats<T: ArrowPrimitiveType<Native: Into<f64>>>(array: &ArrayRef) -> Writer<'_> {
    let values = array.as_primitive::<T>().values();
    Box::new(move |out, row| {
        out.push(op::FLOAT);
        out.extend_from_slice(&Into::<f64>::into(values[row]).to_be_bytes());
    })
}

fn sized(out: &mut Vec<u8>, opcode: u8, bytes: &[u8]) {
    out.push(opcode);
    let length = (bytes.len() as u64).to_le_bytes();
    out.extend_from_slice(if opcode == op::BYTE_ARRAY { &length } else { &length[..4] });
    out.extend_from_slice(bytes);
}

fn span(offsets: &[i32], row: usize) -> Range<usize> {
    offsets[row] as usize..offsets[row + 1] as usize
}
