"""Writes the descriptors of the client's Spark Connect messages: connect_descriptors.py PACKAGES FILE."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet

PROTO = "pyspark.sql.connect.proto"


def with_imports(file: FileDescriptor, found: dict[str, FileDescriptor]) -> dict[str, FileDescriptor]:
    """Adds each file after those that it imports."""
    if file.name not in found:
        for imported in file.dependencies:
            with_imports(imported, found)
        found[file.name] = file
    return found


def main(packages: Path, destination: Path) -> None:
    # Empty packages stand in for PySpark's own, whose imports need gRPC and pandas.
    parts = PROTO.split(".")
    for depth in range(1, len(parts) + 1):
        package = ModuleType(".".join(parts[:depth]))
        package.__path__ = [str(packages.joinpath(*parts[:depth]))]
        sys.modules[package.__name__] = package
    sys.dont_write_bytecode = True

    descriptors = FileDescriptorSet()
    for file in with_imports(importlib.import_module(f"{PROTO}.base_pb2").DESCRIPTOR, {}).values():
        descriptors.file.add().ParseFromString(file.serialized_pb)
    destination.write_bytes(descriptors.SerializeToString())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
