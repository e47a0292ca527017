"""Our schema is TensorFlow 2.19.1's, both on the wire and as text."""

import os
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool

# TensorFlow's Python package does not ship these, so the reference lacks them.
# Stock peers exercise them in //tests/master and //tests/cluster.
ABSENT_FROM_REFERENCE = {"tensorflow.MasterService", "tensorflow.WorkerService"}
# The reference lacks this message too. //tests/cli:opened_models_test reads one
# that TensorFlow wrote.
QUEUE_RUNNER = "tensorflow.QueueRunnerDef"


def describe_field(field):
    return {
        "number": field.number,
        "type": field.type,
        "label": field.label,
        "message": field.message_type and field.message_type.full_name,
        "enum": field.enum_type and field.enum_type.full_name,
        "packed": field.is_packed,
        "presence": field.has_presence,
        "default": field.default_value,
        "oneof": field.containing_oneof and field.containing_oneof.name,
        "json_name": field.json_name,
    }


def describe_scope(messages, enums):
    for enum in enums:
        yield enum.full_name, {value.name: value.number for value in enum.values}
    for message in messages:
        yield message.full_name, {"map_entry": message.GetOptions().map_entry}
        for field in message.fields:
            yield field.full_name, describe_field(field)
        yield from describe_scope(message.nested_types, message.enum_types)


def describe_service(service):
    return {
        method.name: (
            method.input_type,
            method.client_streaming,
            method.output_type,
            method.server_streaming,
        )
        for method in service.method
    }


def read_schema(path):
    """Maps each message, field, enum and service to what a peer relies on."""
    # The pool resolves what the syntax implies, such as packing and presence.
    pool = descriptor_pool.DescriptorPool()
    schema = {}
    for proto in descriptor_pb2.FileDescriptorSet.FromString(path.read_bytes()).file:
        file = pool.AddSerializedFile(proto.SerializeToString())
        if file.package.startswith("tensorflow"):
            messages = file.message_types_by_name.values()
            schema.update(describe_scope(messages, file.enum_types_by_name.values()))
            for service in proto.service:
                schema[f"{file.package}.{service.name}"] = describe_service(service)
    return schema


@pytest.fixture(scope="module")
def ours():
    return read_schema(Path("proto/tensorflow/descriptors.pb"))


@pytest.fixture(scope="module")
def reference():
    folder = Path(os.environ["STEPSCOPE_REFERENCE_DATA"])
    return read_schema(folder / "reference/tensorflow-descriptors.pb")


def test_nothing_is_missing(ours, reference):
    assert reference.keys() - ours.keys() == set()


def test_nothing_is_added(ours, reference):
    added = ours.keys() - reference.keys()
    assert {
        name for name in added if not name.startswith(QUEUE_RUNNER)
    } == ABSENT_FROM_REFERENCE


def test_every_definition_agrees(ours, reference):
    names = ours.keys() & reference.keys()
    assert "tensorflow.ConfigProto.device_count" in names
    assert {n: ours[n] for n in names} == {n: reference[n] for n in names}
