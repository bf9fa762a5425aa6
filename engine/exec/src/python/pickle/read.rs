//! Reads a pickle into the few kinds of object that Spark's JVM understands. It runs no code.

use kindling_types::{Error, Exception, Result};

use super::op;

/// Containers are positions in [`Pickle::items`], so that objects are cheap to copy and can be shared.
#[derive(Clone, Copy, Debug)]
pub enum Object<'a> {
    None,
    Bool(bool),
    Int(i64),
    /// Beyond 64 bits: two's complement, least significant byte first.
    BigInt(&'a [u8]),
    Float(f64),
    /// UTF-8, but for lone surrogates.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    Decimal(&'a str),
    List(usize),
    Tuple(usize),
    Set(usize),
    /// Keys and values alternate.
    Dict(usize),
    /// A class or function, by its position in the list of names.
    Global(usize),
    /// Of such a class.
    Instance(usize),
}

#[derive(Default)]
pub struct Pickle<'a> {
    containers: Vec<Vec<Object<'a>>>,
    names: Vec<String>,
}

struct Reader<'a> {
    rest: &'a [u8],
    stack: Vec<Object<'a>>,
    marks: Vec<usize>,
    memo: Vec<Object<'a>>,
    pickle: Pickle<'a>,
}

impl<'a> Pickle<'a> {
    /// Reads a pickled list, and gives its items.
    pub fn read_list(bytes: &'a [u8]) -> Result<(Pickle<'a>, Vec<Object<'a>>)> {
        let mut reader = Reader { rest: bytes, stack: vec![], marks: vec![], memo: vec![], pickle: Pickle::default() };
        let Object::List(list) = reader.read()? else { return Err(malformed()) };
        let items = std::mem::take(&mut reader.pickle.containers[list]);
        Ok((reader.pickle, items))
    }

    pub fn items(&self, container: usize) -> &[Object<'a>] {
        &self.containers[container]
    }

    /// Such as `datetime.date`.
    pub fn name(&self, global: usize) -> &str {
        &self.names[global]
    }

    fn add(&mut self, items: Vec<Object<'a>>) -> usize {
        self.containers.push(items);
        self.containers.len() - 1
    }
}

impl<'a> Reader<'a> {
    fn read(&mut self) -> Result<Object<'a>> {
        loop {
            let object = match self.fixed::<1>()?[0] {
                op::STOP => return self.pop(),
                op::NONE => Object::None,
                op::TRUE => Object::Bool(true),
                op::FALSE => Object::Bool(false),
                op::INT1 => Object::Int(self.fixed::<1>()?[0].into()),
                op::INT2 => Object::Int(u16::from_le_bytes(self.fixed()?).into()),
                op::INT => Object::Int(i32::from_le_bytes(self.fixed()?).into()),
                op::LONG1 => integer(self.sized::<1>()?),
                op::LONG4 => integer(self.sized::<4>()?),
                op::FLOAT => Object::Float(f64::from_be_bytes(self.fixed()?)),
                op::SHORT_TEXT => Object::Text(self.sized::<1>()?),
                op::TEXT => Object::Text(self.sized::<4>()?),
                op::SHORT_BYTES => Object::Bytes(self.sized::<1>()?),
                op::BYTES => Object::Bytes(self.sized::<4>()?),
                op::BYTE_ARRAY => Object::Bytes(self.sized::<8>()?),
                op::MEMOIZE => {
                    self.memo.push(*self.stack.last().ok_or_else(malformed)?);
                    continue;
                }
                op::GET => self.remembered::<1>()?,
                op::LONG_GET => self.remembered::<4>()?,
                opcode => match self.structure(opcode)? {
                    Some(object) => object,
                    None => continue,
                },
            };
            self.stack.push(object);
        }
    }

    /// The opcodes that make or fill containers and objects.
    fn structure(&mut self, opcode: u8) -> Result<Option<Object<'a>>> {
        let taken = match opcode {
            op::APPENDS | op::SET_ITEMS | op::ADD_ITEMS | op::TUPLE | op::FROZEN_SET => self.marks.pop(),
            op::APPEND | op::BUILD | op::POP => self.stack.len().checked_sub(1),
            op::SET_ITEM | op::STACK_GLOBAL | op::REDUCE | op::NEW_OBJECT => self.stack.len().checked_sub(2),
            op::TUPLE1..=op::TUPLE3 => self.stack.len().checked_sub(usize::from(opcode - op::TUPLE1) + 1),
            _ => Some(self.stack.len()),
        };
        let items = self.stack.split_off(taken.filter(|&start| start <= self.stack.len()).ok_or_else(malformed)?);
        Ok(Some(match (opcode, items.as_slice()) {
            (op::EMPTY_LIST, _) => Object::List(self.pickle.add(items)),
            (op::EMPTY_DICT, _) => Object::Dict(self.pickle.add(items)),
            (op::EMPTY_SET | op::FROZEN_SET, _) => Object::Set(self.pickle.add(items)),
            (op::EMPTY_TUPLE | op::TUPLE | op::TUPLE1..=op::TUPLE3, _) => Object::Tuple(self.pickle.add(items)),
            (op::STACK_GLOBAL, [Object::Text(module), Object::Text(name)]) => {
                let (module, name) = (String::from_utf8_lossy(module), String::from_utf8_lossy(name));
                self.pickle.names.push(format!("{module}.{name}"));
                Object::Global(self.pickle.names.len() - 1)
            }
            (op::REDUCE | op::NEW_OBJECT, &[Object::Global(class), Object::Tuple(arguments)]) => {
                self.construct(class, arguments)?
            }
            (op::APPEND | op::APPENDS | op::SET_ITEM | op::SET_ITEMS | op::ADD_ITEMS, _) => {
                if let Some(Object::List(target) | Object::Dict(target) | Object::Set(target)) = self.stack.last() {
                    self.pickle.containers[*target].extend(items);
                }
                return Ok(None);
            }
            (op::MARK, _) => {
                self.marks.push(self.stack.len());
                return Ok(None);
            }
            (op::PROTOCOL, _) => return self.fixed::<1>().map(|_| None),
            (op::FRAME, _) => return self.fixed::<8>().map(|_| None),
            (op::BUILD | op::POP, _) => return Ok(None),
            _ => return Err(unreadable("an object of this kind")),
        }))
    }

    fn construct(&mut self, class: usize, arguments: usize) -> Result<Object<'a>> {
        Ok(match (self.pickle.name(class), self.pickle.items(arguments)) {
            ("decimal.Decimal", [Object::Text(b"NaN")]) => Object::Float(f64::NAN),
            ("decimal.Decimal", [Object::Text(text)]) => {
                Object::Decimal(str::from_utf8(text).map_err(|_| malformed())?)
            }
            ("array._array_reconstructor", &[_, Object::Text(&[code]), Object::Int(format), Object::Bytes(bytes)]) => {
                Object::Tuple(self.pickle.add(array_items(code, format, bytes)?))
            }
            ("collections.OrderedDict", []) => Object::Dict(self.pickle.add(vec![])),
            (name, given) if given.is_empty() || name.starts_with("datetime.") || name == "builtins.complex" => {
                Object::Instance(class)
            }
            (name, _) => return Err(unreadable(name)),
        })
    }

    fn pop(&mut self) -> Result<Object<'a>> {
        self.stack.pop().ok_or_else(malformed)
    }

    #[inline]
    fn fixed<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(malformed)?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline]
    fn count<const N: usize>(&mut self) -> Result<usize> {
        let mut wide = [0; 8];
        wide[..N].copy_from_slice(&self.fixed::<N>()?);
        usize::try_from(u64::from_le_bytes(wide)).map_err(|_| malformed())
    }

    #[inline]
    fn sized<const N: usize>(&mut self) -> Result<&'a [u8]> {
        let length = self.count::<N>()?;
        self.rest.split_off(..length).ok_or_else(malformed)
    }

    fn remembered<const N: usize>(&mut self) -> Result<Object<'a>> {
        let position = self.count::<N>()?;
        self.memo.get(position).copied().ok_or_else(malformed)
    }
}

fn integer(bytes: &[u8]) -> Object<'_> {
    if bytes.len() > 8 { Object::BigInt(bytes) } else { Object::Int(little_endian(bytes, true)) }
}

fn little_endian(bytes: &[u8], signed: bool) -> i64 {
    let mut wide = [if signed && bytes.last().is_some_and(|top| *top >= 0x80) { 0xff } else { 0 }; 8];
    wide[..bytes.len()].copy_from_slice(bytes);
    i64::from_le_bytes(wide)
}

/// The numbers of an `array.array`. `format` is CPython's machine format code, which tells their width.
fn array_items<'a>(code: u8, format: i64, bytes: &[u8]) -> Result<Vec<Object<'a>>> {
    let width = match format {
        0..=1 => 1,
        2..=5 => 2,
        6..=9 | 14 => 4,
        10..=13 | 16 => 8,
        _ => return Err(unreadable("an array of characters")),
    };
    let numbers = bytes.chunks_exact(width).map(|item| little_endian(item, code.is_ascii_lowercase()));
    Ok(numbers
        .map(|bits| match code {
            b'f' => Object::Float(f32::from_bits(bits as u32).into()),
            b'd' => Object::Float(f64::from_bits(bits as u64)),
            _ => Object::Int(bits),
        })
        .collect())
}

/// The client picks its exception by the Java class that the message names.
pub(super) fn unreadable(what: &str) -> Error {
    let message = format!(
        "A pickled function returned a value that Spark cannot read. Return plain Python values, such as float(x), \
         int(x) or x.tolist(). net.razorvine.pickle.PickleException: expected zero arguments for construction of \
         ClassDict (for {what})."
    );
    Error::spark(Exception::Spark, "", message)
}

#[cold]
fn malformed() -> Error {
    Error::internal("a malformed pickle")
}
