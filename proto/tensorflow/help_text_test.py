"""Whatever a user can set has a comment, which the form shows as its help."""

from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)

# For each kind of declaration, the lists that hold the declarations inside it.
CHILDREN = {
    FileDescriptorProto: ["message_type", "enum_type"],
    DescriptorProto: ["field", "nested_type", "enum_type"],
    EnumDescriptorProto: ["value"],
}


def walk(parent, scope, path):
    """Yields each declaration's full name, its proto and its source path."""
    for kind in CHILDREN.get(type(parent), []):
        number = parent.DESCRIPTOR.fields_by_name[kind].number
        for index, child in enumerate(getattr(parent, kind)):
            name, child_path = f"{scope}.{child.name}", (*path, number, index)
            yield name, child, child_path
            yield from walk(child, name, child_path)


@pytest.fixture(scope="module")
def declarations():
    """Maps each full name to its declaration and the comment above that."""
    data = Path("proto/tensorflow/descriptors.pb").read_bytes()
    found = {}
    for file in FileDescriptorSet.FromString(data).file:
        comments = {
            tuple(location.path): location.leading_comments.strip()
            for location in file.source_code_info.location
        }
        for name, declaration, path in walk(file, f".{file.package}", ()):
            found[name] = declaration, comments.get(path, "")
    return found


def reachable_from(root, declarations):
    """The messages, fields, enums and values that a user meets under `root`."""
    shown, visited, pending = set(), set(), [root]
    while pending:
        name = pending.pop()
        if name in visited:
            continue
        visited.add(name)
        declaration, _ = declarations[name]
        if isinstance(declaration, EnumDescriptorProto):
            members = declaration.value
        else:
            members = declaration.field
            pending += [field.type_name for field in members if field.type_name]
            # The compiler writes a map's entry type, so it has no comments.
            if declaration.options.map_entry:
                continue
        shown |= {name, *(f"{name}.{member.name}" for member in members)}
    return shown


@pytest.mark.parametrize(
    ("root", "landmark"),
    [
        (".tensorflow.ConfigProto", ".tensorflow.AttrValue.ListValue.f"),
        (".tensorflow.RunOptions", ".tensorflow.RunOptions.TraceLevel.FULL_TRACE"),
        (".tensorflow.CallableOptions", ".tensorflow.TensorConnection.to_tensor"),
        (".stepscope.proto.Switches", ".stepscope.proto.Switches.disable_pad_folding"),
    ],
)
def test_everything_settable_has_help_text(declarations, root, landmark):
    names = reachable_from(root, declarations)
    assert landmark in names
    assert sorted(name for name in names if not declarations[name][1]) == []
