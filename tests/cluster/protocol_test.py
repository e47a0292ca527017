"""Requests that TensorFlow 2.19's own client never sends, or not in this order."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    message_factory,
    text_format,
)

from tests.harness.daemon import Daemon
from tests.harness.watching import eventually, status

CPU = "/job:localhost/replica:0/task:0/device:CPU:0"
POOL = descriptor_pool.DescriptorPool()
for file in descriptor_pb2.FileDescriptorSet.FromString(
    Path("proto/tensorflow/descriptors.pb").read_bytes()
).file:
    POOL.Add(file)
IDS = itertools.count(1)


class Client:
    """Takes requests as text, and has an eager context and a worker session."""

    def __init__(self, channel):
        self.channel, self.id = channel, next(IDS)
        self.context = f"context_id: {self.id} "
        self.session = f'session_handle: "{self.id}" '
        self.eager("CreateContext")
        self.worker("CreateWorkerSession", self.session)
        self.incarnation = self.worker("GetStatus").device_attributes[0].incarnation

    def call(self, service, name, text, edit=lambda request: None):
        method = POOL.FindMethodByName(f"{service}.{name}")
        request = message_factory.GetMessageClass(method.input_type)()
        edit(text_format.Parse(text, request))
        send = self.channel.unary_unary(f"/{service}/{name}")
        reply = send(request.SerializeToString(), timeout=60)
        return message_factory.GetMessageClass(method.output_type).FromString(reply)

    def eager(self, name, text="", *edit):
        return self.call(
            "tensorflow.eager.EagerService", name, self.context + text, *edit
        )

    def worker(self, name, text=""):
        return self.call("tensorflow.WorkerService", name, text)

    def enqueue(self, *items):
        return self.eager("Enqueue", "".join(f"queue {{ {item} }}" for item in items))

    def key(self, name, incarnation=None):
        return f"{CPU};{incarnation or self.incarnation:016x};{CPU};{name};0:0"

    def transfer(self, name, field="attrs"):
        signed = self.incarnation - (self.incarnation >> 63 << 64)
        attrs = {
            "tensor_name": f's: "{name}"',
            "send_device": f's: "{CPU}"',
            "recv_device": f's: "{CPU}"',
            "send_device_incarnation": f"i: {signed}",
            "tensor_type": "type: DT_INT32",
        }
        return "".join(
            f'{field} {{ key: "{key}" value {{ {value} }} }}'
            for key, value in attrs.items()
        )

    def receive(self, name, step=None, incarnation=None):
        key = self.key(name, incarnation)
        text = f'step_id: {step or self.id} rendezvous_key: "{key}"'
        return number(self.worker("RecvTensor", text).tensor)

    def read(self, op_id):
        name = f"read_{next(IDS)}"
        self.enqueue(operation(0, "_Send", op_id, rest=self.transfer(name)))
        return self.receive(name)


def number(tensor):
    return int.from_bytes(tensor.tensor_content, "little", signed=True)


def constant(op_id, value):
    return f"send_tensor {{ op_id: {op_id} tensors {{ dtype: DT_INT32 int_val: {value} }} }}"


def operation(op_id, name, *inputs, rest=""):
    handles = "".join(f"op_inputs {{ remote_handle {{ op_id: {i} }} }}" for i in inputs)
    return f'operation {{ id: {op_id} name: "{name}" {handles} {rest} }}'


def fails(code, cause):
    return pytest.raises(grpc.RpcError, match=f"(?s){code}.*{cause}")


@pytest.fixture
def daemon():
    with Daemon(listen=True) as running:
        yield running
        assert running.stop() == 0, running.log()


@pytest.fixture
def client(daemon):
    with grpc.insecure_channel(daemon.address) as channel:
        yield Client(channel)


def test_inputs_may_be_values_or_in_the_field_of_2019(client):
    def add_old_inputs(request):
        for op_id in 1, 2:
            request.queue[0].operation.MergeFromString(bytes([3 << 3 | 2, 2, 8, op_id]))

    client.enqueue(constant(1, 7), constant(2, 3))
    client.eager("Enqueue", f"queue {{ {operation(3, 'Sub')} }}", add_old_inputs)
    value = "op_inputs { tensor { dtype: DT_INT32 int_val: 10 } }"
    client.enqueue(operation(4, "Mul", 3, rest=value))
    assert client.read(4) == 40


def test_a_failure_poisons_only_its_dependants(client):
    with fails("INVALID_ARGUMENT", "zero"):
        client.enqueue(
            constant(1, 0),
            operation(2, "Div", 1, 1),
            operation(3, "Neg", 2),
            operation(4, "Neg", 1, rest="control_op_ids: 3"),
            operation(5, "OnesLike", 1),
        )
    assert client.read(5) == 1
    for op_id in 3, 4:
        with fails("INVALID_ARGUMENT", "zero"):
            client.read(op_id)
    client.eager("WaitQueueDone", "op_id: 5")
    with fails("INVALID_ARGUMENT", "zero"):
        client.eager("WaitQueueDone", "op_id: 4")


def test_an_operation_waits_for_one_of_another_call(client):
    client.enqueue(constant(1, 5))
    with ThreadPoolExecutor(4) as pool:
        blocked = pool.submit(
            client.enqueue, operation(2, "_Recv", rest=client.transfer("gate"))
        )

        def waits():
            """Until operation 2 has begun, its output is unknown."""
            while True:
                try:
                    return client.enqueue(operation(next(IDS) + 100, "Neg", 2))
                except grpc.RpcError as error:
                    if "never made" not in error.details():
                        raise

        reader = pool.submit(waits)
        assert not eventually_done(reader)
        ordered = pool.submit(
            client.enqueue, operation(3, "Neg", 1, rest="control_op_ids: 2")
        )
        assert not eventually_done(ordered)
        client.enqueue(operation(4, "_Send", 1, rest=client.transfer("gate")))
        for call in blocked, reader, ordered:
            assert len(call.result().queue_response[0].shape) == 1
    assert (client.read(2), client.read(3)) == (5, -5)


def eventually_done(future):
    try:
        future.exception(timeout=0.5)
    except TimeoutError:
        return False
    return True


def test_a_handle_is_freed_even_if_its_release_comes_first(client, daemon):
    release = "handle_to_decref {{ op_id: {} }}".format
    client.enqueue(release(1), constant(1, 1), constant(2, 2), release(2))
    for op_id in 1, 2:
        with fails("INVALID_ARGUMENT", "released"):
            client.read(op_id)
    assert status(daemon)["tensor_bytes_in_use"] == 0


def test_a_packed_handle_gives_the_member_that_is_here(client):
    members = "".join(
        f'handles {{ local_handle {{ device: "{device}" tensor {{ dtype: DT_INT32 int_val: {value} }} }} }}'
        for device, value in [("/job:other/replica:0/task:0/device:CPU:0", 1), (CPU, 2)]
    )
    client.enqueue(f"send_packed_handle {{ op_id: 1 {members} }}")
    assert client.read(1) == 2


def test_a_context_is_updated_closed_and_expires(client, daemon):
    client.enqueue(constant(1, 1))
    with fails("INVALID_ARGUMENT", "at view 0"):
        client.eager("UpdateContext", "context_view_id: 2")
    client.eager("UpdateContext", "context_view_id: 1")
    client.eager("CloseContext", "context_view_id: 0")
    assert client.eager("KeepAlive").context_view_id == 1
    client.eager("CloseContext", "context_view_id: 1")
    with fails("ABORTED", "no eager context"):
        client.eager("KeepAlive")

    client.eager("CreateContext", "keep_alive_secs: 2")
    client.enqueue(constant(1, 1))
    assert eventually(lambda: status(daemon)["tensor_bytes_in_use"] == 0)
    with fails("ABORTED", "no eager context"):
        client.eager("KeepAlive")


def test_a_context_can_be_made_anew(client):
    client.enqueue(constant(1, 1))
    client.eager("CreateContext", "context_view_id: 1")
    with fails("INVALID_ARGUMENT", "never made"):
        client.read(1)
    client.enqueue(constant(1, 2))
    assert client.read(1) == 2


def register(client):
    """A graph that negates x into y."""
    graph = f"""
        node {{ name: "x" op: "_Recv" {client.transfer("x", "attr")} }}
        node {{ name: "neg" op: "Neg" input: "x" }}
        node {{ name: "y" op: "_Send" input: "neg" {client.transfer("y", "attr")} }}
    """
    reply = client.worker("RegisterGraph", f"{client.session} graph_def {{ {graph} }}")
    return f'{client.session} graph_handle: "{reply.graph_handle}" '


def test_a_graph_is_fed_and_fetched_whole_or_in_parts(client):
    graph = register(client)
    feed = (
        f'send {{ name: "{client.key("x")}" tensor {{ dtype: DT_INT32 int_val: 4 }} }}'
    )
    fetch = f'recv_key: "{client.key("y")}"'
    whole = client.worker("RunGraph", f"{graph} step_id: 101 {feed} {fetch}")
    assert number(whole.recv[0].tensor) == -4

    client.worker("RunGraph", f"{graph} step_id: 102 is_partial: true {feed}")
    last = f"{graph} step_id: 102 is_partial: true is_last_partial_run: true {fetch}"
    assert number(client.worker("RunGraph", last).recv[0].tensor) == -4

    client.worker("DeregisterGraph", graph)
    with fails("ABORTED", "no graph"):
        client.worker("RunGraph", f"{graph} step_id: 103")


def test_cleaning_up_a_step_ends_all_that_waits_in_it(client):
    graph = register(client)
    with ThreadPoolExecutor(2) as pool:
        calls = [
            pool.submit(client.worker, "RunGraph", f"{graph} step_id: 101"),
            pool.submit(client.receive, "y", 101),
        ]
        assert eventually(
            lambda: (
                client.worker("CleanupGraph", "step_id: 101") is not None
                and all(call.done() for call in calls)
            )
        )
    for call in calls:
        with fails("ABORTED", "step 101 is over"):
            call.result()


def test_a_stale_or_faulty_key_is_refused(client):
    with fails("ABORTED", "task:0 was restarted"):
        client.receive("y", incarnation=client.incarnation ^ 2)
    with fails("INVALID_ARGUMENT", "not a rendezvous key"):
        client.worker("RecvTensor", 'rendezvous_key: "a;b"')


def test_the_sessions_of_a_restarted_master_are_closed(client, daemon):
    def create(handle, incarnation):
        master = f'master_task: "/job:chief" master_incarnation: {incarnation}'
        client.worker("CreateWorkerSession", f'session_handle: "{handle}" {master}')
        return status(daemon)["open_sessions"]

    before = status(daemon)["open_sessions"]
    assert [create("a", 1), create("b", 1), create("c", 2)] == [
        before + added for added in (1, 2, 1)
    ]
