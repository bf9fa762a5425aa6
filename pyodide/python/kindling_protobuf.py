"""Quicker classes for the Spark Connect messages. Import this before PySpark.

Pyodide has only the pure-Python protobuf, whose deep copies make building a plan quadratic. Here fields are plain
attributes, `CopyFrom` keeps the other message's bytes, and bytes are parsed only when a field is read. Wrong values
are therefore refused when a message is copied or sent, not when they are assigned.
"""

import numbers
import struct
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

from google.protobuf import message_factory, text_format
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.internal import builder
from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper

VARINT, FIXED64, SIZED, FIXED32 = 0, 1, 2, 5
SMALL = [bytes([value]) for value in range(128)]
CLASSES: dict[str, type["Message"]] = {}

Encoder = Callable[[Any], bytes]


def varint(value: int) -> bytes:
    if value < 128:
        return SMALL[value]
    encoded = bytearray()
    while value > 127:
        encoded.append(value & 127 | 128)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)


def read_varint(data: bytes, position: int) -> tuple[int, int]:
    value = shift = 0
    while (byte := data[position]) > 127:
        value |= (byte & 127) << shift
        shift += 7
        position += 1
    return value | byte << shift, position + 1


def integer_encoder(low: int, high: int) -> Encoder:
    def encode(value: Any) -> bytes:
        if type(value) is not int:
            if not isinstance(value, numbers.Integral):
                raise TypeError(f"'{type(value).__name__}' object cannot be interpreted as an integer")
            value = int(value)
        if not low <= value < high:
            raise ValueError(f"Value out of range: {value}")
        return varint(value if value >= 0 else value + 2**64)

    return encode


def encode_sized(value: Any) -> bytes:
    if isinstance(value, str):
        value = value.encode()
    elif not isinstance(value, bytes):
        raise TypeError(f"{value!r} has type {type(value).__name__}, but expected one of: bytes, str")
    return varint(len(value)) + value


def encode_message(value: Any) -> bytes:
    data: bytes = value.SerializeToString()
    return varint(len(data)) + data


def encode_float(value: Any) -> bytes:
    try:
        return struct.pack("<f", value)
    except OverflowError:
        return struct.pack("<f", value * float("inf"))


def signed(value: int) -> int:
    return value - 2**64 if value >= 2**63 else value


INT32 = VARINT, integer_encoder(-(2**31), 2**31), signed
SCALARS: dict[int, tuple[int, Encoder, Callable[[Any], Any]]] = {
    FieldDescriptor.TYPE_BOOL: (VARINT, integer_encoder(0, 2), bool),
    FieldDescriptor.TYPE_BYTES: (SIZED, encode_sized, bytes),
    FieldDescriptor.TYPE_DOUBLE: (FIXED64, struct.Struct("<d").pack, lambda data: struct.unpack("<d", data)[0]),
    FieldDescriptor.TYPE_ENUM: INT32,
    FieldDescriptor.TYPE_FLOAT: (FIXED32, encode_float, lambda data: struct.unpack("<f", data)[0]),
    FieldDescriptor.TYPE_INT32: INT32,
    FieldDescriptor.TYPE_INT64: (VARINT, integer_encoder(-(2**63), 2**63), signed),
    FieldDescriptor.TYPE_STRING: (SIZED, encode_sized, bytes.decode),
    FieldDescriptor.TYPE_UINT32: (VARINT, integer_encoder(0, 2**32), int),
    FieldDescriptor.TYPE_UINT64: (VARINT, integer_encoder(0, 2**64), int),
}


def read_value(data: bytes, position: int, wire_type: int) -> tuple[Any, int]:
    if wire_type == VARINT:
        return read_varint(data, position)
    if wire_type == SIZED:
        size, position = read_varint(data, position)
    else:
        size = 8 if wire_type == FIXED64 else 4
    return data[position : position + size], position + size


class Repeated(list[Any]):
    #: A `Field`, which a type checker would take for a descriptor of this class.
    field: Any
    #: Extending by nothing still makes the message that holds the field present.
    touched = False

    def extend(self, values: Iterable[Any]) -> None:
        self.touched = True
        super().extend(map(self.field.copy, values) if self.field.type else values)

    def append(self, value: Any) -> None:
        super().append(self.field.copy(value) if self.field.type else value)

    def add(self, **fields: Any) -> Any:
        self.append(self.field.message_class()(**fields))
        return self[-1]


class Map(dict[Any, Any]):
    value_field: Any

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, self.value_field.empty())


class Field:
    """Answers for a field that is not in its message's `__dict__`."""

    def __init__(self, descriptor: FieldDescriptor) -> None:
        self.descriptor = descriptor
        self.name: str = descriptor.name
        self.type: Descriptor | None = descriptor.message_type
        self.is_repeated: bool = descriptor.is_repeated
        self.is_map = self.type is not None and self.type.GetOptions().map_entry
        self.is_single_message = self.type is not None and not self.is_repeated
        self.encode: Encoder
        self.decode: Callable[[Any], Any]
        self.wire_type, self.encode, self.decode = (
            SCALARS[descriptor.type] if self.type is None else (SIZED, encode_message, self.decode_message)
        )
        self.tag = varint(descriptor.number << 3 | self.wire_type)

    def message_class(self) -> Any:
        assert self.type is not None
        return CLASSES.get(self.type.full_name) or message_factory.GetMessageClass(self.type)

    def decode_message(self, data: bytes) -> Any:
        return self.message_class().FromString(data)

    def copy(self, message: Any) -> Any:
        """Bytes in place of a tree, so that no depth of expression is encoded by recursion."""
        return self.decode_message(message.SerializeToString())

    def empty(self) -> Any:
        value: Any
        if self.is_map:
            value = Map()
            value.value_field = self.message_class().FIELDS["value"]
        elif self.is_repeated:
            value = Repeated()
            value.field = self
        else:
            value = self.message_class()() if self.type else self.descriptor.default_value
        return value

    def __get__(self, message: "Message | None", owner: type) -> Any:
        if message is None:
            return self
        values = message.__dict__
        if message._bytes:
            message._parse()
            if self.name in values:
                return values[self.name]
        if self.type is None and not self.is_repeated:
            return self.descriptor.default_value
        value = values[self.name] = self.empty()
        return value

    def read(self, message: "Message", raw: Any, wire_type: int) -> None:
        if not self.is_repeated:
            message.__dict__[self.name] = self.decode(raw)
        elif self.is_map:
            entry = self.decode(raw)
            getattr(message, self.name)[entry.key] = entry.value
        elif wire_type == self.wire_type:
            list.append(getattr(message, self.name), self.decode(raw))
        else:
            position = 0
            while position < len(raw):
                item, position = read_value(raw, position, self.wire_type)
                getattr(message, self.name).append(self.decode(item))

    def write(self, value: Any) -> bytes | None:
        """`None` for a field that was only looked at."""
        if self.is_single_message:
            data = value._encode() if isinstance(value, Message) else value.SerializeToString() or None
            return None if data is None else self.tag + varint(len(data)) + data
        if not self.is_repeated:
            return self.tag + self.encode(value)
        if self.is_map:
            value = [self.message_class()(key=key, value=item) for key, item in value.items()]
        if not value:
            return b"" if getattr(value, "touched", False) else None
        return self.tag + self.tag.join(map(self.encode, value))


class Message:
    __slots__ = ("__dict__", "_bytes")
    DESCRIPTOR: ClassVar[Descriptor]
    FIELDS: ClassVar[dict[str, Field]]
    NUMBERS: ClassVar[dict[int, Field]]

    def __init__(self, /, **fields: Any) -> None:
        #: Fields not yet parsed, which those in `__dict__` override. Not `None` makes the message present.
        self._bytes: bytes | None = None
        for name, value in fields.items():
            field = self.FIELDS[name]
            if value is None:
                continue
            if field.is_map:
                getattr(self, name).update(value)
            elif field.is_repeated:
                getattr(self, name).extend(value)
            elif field.type:
                self.__dict__[name] = field.copy(value)
            elif isinstance(value, str) and field.descriptor.enum_type:
                self.__dict__[name] = field.descriptor.enum_type.values_by_name[value].number
            else:
                self.__dict__[name] = value

    def _parse(self) -> None:
        data, position, self._bytes = self._bytes or b"", 0, b""
        newer = dict(self.__dict__)
        while position < len(data):
            tag, position = read_varint(data, position)
            raw, position = read_value(data, position, tag & 7)
            if field := self.NUMBERS.get(tag >> 3):
                field.read(self, raw, tag & 7)
        self.__dict__.update(newer)

    def _encode(self) -> bytes | None:
        data = self._bytes
        for name, value in self.__dict__.items():
            if (part := self.FIELDS[name].write(value)) is not None:
                data = data + part if data else part
        return data

    def SerializeToString(self, deterministic: bool | None = None) -> bytes:
        return self._encode() or b""

    def ParseFromString(self, data: bytes) -> int:
        self.__dict__.clear()
        self._bytes = data
        return len(data)

    @classmethod
    def FromString(cls, data: bytes) -> Self:
        message = cls()
        message._bytes = data
        return message

    def CopyFrom(self, other: Self) -> None:
        if type(other) is not type(self):
            raise TypeError(f"CopyFrom() expected {type(self).__name__}, and got {type(other).__name__}.")
        self._bytes = other._encode() or b""
        self.__dict__.clear()

    def SetInParent(self) -> None:
        self._bytes = self._bytes or b""

    def HasField(self, name: str) -> bool:
        if name not in self.FIELDS:
            return self.WhichOneof(name) is not None
        if self._bytes:
            self._parse()
        value = self.__dict__.get(name)
        if isinstance(value, Message) and value._bytes is not None:
            return True
        return value is not None and (self.FIELDS[name].type is None or self.FIELDS[name].write(value) is not None)

    def WhichOneof(self, name: str) -> str | None:
        members = self.DESCRIPTOR.oneofs_by_name[name].fields
        return next((member.name for member in members if self.HasField(member.name)), None)

    def ClearField(self, name: str) -> None:
        if self._bytes:
            self._parse()
        self.__dict__.pop(name, None)

    def _as_stock(self) -> Any:
        return message_factory.GetMessageClass(self.DESCRIPTOR).FromString(self.SerializeToString())

    def ListFields(self) -> list[tuple[FieldDescriptor, Any]]:
        return self._as_stock().ListFields()  # type: ignore[no-any-return]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and bool(self._as_stock() == other._as_stock())

    def __repr__(self) -> str:
        return str(text_format.MessageToString(self._as_stock()))

    def __reduce__(self) -> tuple[Any, ...]:
        return self.FromString, (self.SerializeToString(),)


def build_class(module: str, descriptor: Descriptor, prefix: str) -> type:
    if not descriptor.full_name.startswith("spark.connect."):
        return build_stock_class(module, descriptor, prefix)  # type: ignore[no-any-return]
    fields = {field.name: Field(field) for field in descriptor.fields}
    qualified = prefix + descriptor.name
    members = {
        "__module__": module,
        "__qualname__": qualified,
        "__slots__": (),
        "DESCRIPTOR": descriptor,
        "FIELDS": fields,
        "NUMBERS": {field.descriptor.number: field for field in fields.values()},
        **fields,
        **{nested.name: build_class(module, nested, f"{qualified}.") for nested in descriptor.nested_types},
        **{enum.name: EnumTypeWrapper(enum) for enum in descriptor.enum_types},
        **{value.name: value.number for enum in descriptor.enum_types for value in enum.values},
    }
    CLASSES[descriptor.full_name] = type(descriptor.name, (Message,), members)
    return CLASSES[descriptor.full_name]


build_stock_class, builder._BuildMessage = builder._BuildMessage, build_class
