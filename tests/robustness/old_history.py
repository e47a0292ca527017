"""Holds a daemon's answers against the bytes of a history of format 1.

Messages are compared in their wire format, so that no field can go unnoticed.
"""

import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import empty_pb2, unknown_fields

from tests.harness.daemon import Daemon

# Field numbers of run.proto.
SUMMARY, TRACED_STEPS, PLAN, TRACE = 1, 11, 12, 20
# The field of PlannedNode that the migration fills in.
_EPILOGUE_ROLE = 11
_LAST_OF_FORMAT_1 = 19


def query(path: Path, sql: str) -> list[Any]:
    with closing(sqlite3.connect(path)) as database:
        return database.execute(sql).fetchall()


def stored_runs(path: Path) -> dict[int, bytes]:
    return dict(query(path, "SELECT run_id, run FROM runs"))


def fields(message: bytes) -> dict[int, list[Any]]:
    found = defaultdict(list)
    for field in unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message)):
        found[field.field_number].append(field.data)
    return found


def metadata_of(traced_step: bytes) -> bytes:
    """A message that is sent in several parts parses as their union."""
    return b"".join(fields(traced_step)[2])


def comparable(metadata: bytes) -> Any:
    """A RunMetadata, without the order of its maps and its empty messages."""
    parts = fields(metadata)
    devices = [fields(each) for each in fields(b"".join(parts.pop(1, [])))[1]]
    for device in devices:
        device[3].sort()
    costs = b"".join(parts.pop(2, []))
    graphs = [
        [_with_sorted(node, 5) for node in fields(graph)[1]]
        for graph in parts.pop(3, [])
    ]
    return devices, costs, graphs, parts


def _with_sorted(message: bytes, number: int) -> Any:
    parts = fields(message)
    parts[number].sort()
    return parts


def _planned_nodes(run: dict[int, list[Any]]) -> list[dict[int, list[Any]]]:
    return [fields(node) for node in fields(b"".join(run[PLAN]))[1]]


def _plan_without_roles(run: dict[int, list[Any]]) -> Any:
    nodes = _planned_nodes(run)
    for node in nodes:
        node.pop(_EPILOGUE_ROLE, None)
    return fields(b"".join(run[PLAN])) | {1: nodes}


def epilogue_roles(run: bytes) -> dict[bytes, list[int]]:
    """By op. The list is empty for an op without a role."""
    return {node[2][0]: node[_EPILOGUE_ROLE] for node in _planned_nodes(fields(run))}


def get_run(daemon: Daemon, run_id: int, *, compact: bool = False) -> bytes:
    assert run_id < 128, "it is sent as one byte"
    with grpc.insecure_channel(
        f"unix:{daemon.state_dir}/daemon.sock",
        [("grpc.max_receive_message_length", -1)],
    ) as channel:
        call = channel.unary_unary("/stepscope.proto.Inspector/GetRun")
        return call(bytes([0x08, run_id, 0x10, compact]))


def assert_opens_whole(daemon: Daemon, run_id: int, old: bytes) -> None:
    """GetRun must answer with all that the row held."""
    was, now = fields(old), fields(get_run(daemon, run_id))
    assert TRACE not in now
    for number in set(range(1, _LAST_OF_FORMAT_1 + 1)) - {SUMMARY, TRACED_STEPS, PLAN}:
        assert now[number] == was[number], number
    assert _plan_without_roles(now) == _plan_without_roles(was)
    for before, after in zip(was[TRACED_STEPS], now[TRACED_STEPS], strict=True):
        assert fields(after)[1] == fields(before)[1]
        assert comparable(metadata_of(after)) == comparable(metadata_of(before))
