"""The runtimes that race. Each opens a workload, checks its outputs, and takes turns."""

import json
import multiprocessing
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, Protocol

import tensorflow.compat.v1 as tf
from tensorflow.python.framework import convert_to_constants

from tests.corpus.case import Case, read_tensor
from tests.harness.daemon import Daemon

# Runs one step, traced or not, and returns the fetches.
type Step = Callable[[bool], list[Any]]
# Milliseconds, by "step", "traced" and "first".
type Figures = dict[str, float]

# Thrown away at the start of each turn, while caches fill and the last
# contestant's threads stop spinning.
_WARM_UP_STEPS = 5
_TRACED_STEPS = 5


def peak_memory_mib(pid: int | str) -> float:
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    assert found
    return int(found[1]) / 1024


def _feeds(case: Case) -> dict[str, Any]:
    return {name: read_tensor(file) for name, file in case.feeds.items()}


def tensorflow(case: Case, threads: int, target: str = "") -> Step:
    meta_graph, feeds = case.meta_graph(), _feeds(case)
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(meta_graph.graph_def, name="")
    config = tf.ConfigProto(
        intra_op_parallelism_threads=threads, inter_op_parallelism_threads=threads
    )
    session = tf.Session(target, graph, config)
    case.load(session, meta_graph)
    fetches = list(case.fetches)
    full = tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE)
    return lambda traced: session.run(
        fetches, feeds, *((full, tf.RunMetadata()) if traced else ())
    )


def eager(case: Case, _threads: int, address: str = "") -> Step:
    """Calls a SavedModel's signature, on the server at `address` if there is one."""
    if address:
        tf.config.experimental_connect_to_host(address)
    device = f"/job:{'worker' if address else 'localhost'}/device:CPU:0"
    inputs = case.meta_graph().signature_def[case.signature].inputs
    feeds = _feeds(case)
    with tf.device(device):
        loaded = tf.saved_model.load_v2(case.model)
        values = {key: tf.identity(feeds[each.name]) for key, each in inputs.items()}

    def step(_: bool) -> list[Any]:
        with tf.device(device):
            outputs = loaded.signatures[case.signature](**values)
            return [output.numpy() for output in outputs.values()]

    return step


def _frozen(case: Case) -> tuple[Any, list[str], list[str]]:
    """The graph without variables, its inputs in the feeds' order, and its outputs."""
    meta_graph = case.meta_graph()
    if case.format != "saved_model":
        return meta_graph.graph_def, list(case.feeds), list(case.fetches)
    loaded = tf.saved_model.load_v2(case.model)
    function = convert_to_constants.convert_variables_to_constants_v2(
        loaded.signatures[case.signature]
    )
    inputs = meta_graph.signature_def[case.signature].inputs
    keys = {each.name: key for key, each in inputs.items()}
    return (
        function.graph.as_graph_def(),
        [f"{keys[name]}:0" for name in case.feeds],
        [output.name for output in function.outputs],
    )


def openvino(case: Case, threads: int) -> Step:
    # Without its telemetry package, which would report to its makers.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino as ov

    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        "PERFORMANCE_HINT": "LATENCY",
    }
    model = ov.Core().compile_model(str(case.model), "CPU", settings)
    request, values = model.create_infer_request(), _feeds(case)
    # It calls a SavedModel's inputs by their keys in the signature.
    inputs = case.meta_graph().signature_def[case.signature or ""].inputs
    feeds = {key: values[each.name] for key, each in inputs.items()} or values
    return lambda _: list(request.infer(feeds, share_inputs=True).values())


def _convert_to_onnx(case: Case, target: Path) -> None:
    import tf2onnx

    graph_def, inputs, outputs = _frozen(case)
    # ONNX has no Erfc, with which TensorFlow writes a GELU.
    for node in [node for node in graph_def.node if node.op == "Erfc"]:
        erf = graph_def.node.add(name=f"{node.name}/erf", op="Erf", input=node.input)
        one = graph_def.node.add(name=f"{node.name}/one", op="Const")
        erf.attr["T"].type = one.attr["dtype"].type = tf.float32.as_datatype_enum
        one.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(1.0))
        node.op, node.input[:] = "Sub", [one.name, erf.name]
    tf2onnx.convert.from_graph_def(
        graph_def,
        input_names=inputs,
        output_names=outputs,
        opset=18,
        output_path=str(target),
    )


def onnx_runtime(case: Case, threads: int) -> Step:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    converted = case.folder / "graph.onnx"
    if not converted.exists():
        _convert_to_onnx(case, converted)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(converted, options)
    names = [each.name for each in session.get_inputs()]
    feeds = dict(zip(names, _feeds(case).values(), strict=True))
    return lambda _: session.run(None, feeds)


# What a worker has open.
_steps: list[Step] = []


def _milliseconds(traced: bool) -> float:
    start = time.perf_counter()
    try:
        _steps[0](traced)
    except tf.errors.AbortedError as error:
        # Now and then a stock server draws a request id again, and refuses itself.
        if "RunGraph (Worker) request was received twice" not in error.message:
            raise
        return _milliseconds(traced)
    return (time.perf_counter() - start) * 1000


def _open(opener: Callable[..., Step], case: Case, *arguments: Any) -> float:
    _steps.append(opener(case, *arguments))
    start = time.perf_counter()
    outputs = _steps[0](False)
    first = (time.perf_counter() - start) * 1000
    case.check(outputs)
    return first


def _median(steps: int, traced: bool) -> float:
    times = [_milliseconds(traced) for _ in range(_WARM_UP_STEPS + steps)]
    return statistics.median(times[_WARM_UP_STEPS:])


class Contestant(Protocol):
    def take_turn(self, steps: int, traces: bool) -> Figures: ...

    def peak_memory_mib(self) -> float: ...

    def close(self) -> None: ...


class Peer:
    """A runtime called from Python, in a new process of its own."""

    def __init__(self, opener: Callable[..., Step], case: Case, *rest: Any) -> None:
        self._worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            self._first = self._worker.submit(_open, opener, case, *rest).result()
        except BaseException:
            self.close()
            raise

    def take_turn(self, steps: int, traces: bool) -> Figures:
        figures = {
            "first": self._first,
            "step": self._worker.submit(_median, steps, False).result(),
        }
        if traces:
            turn = self._worker.submit(_median, _TRACED_STEPS, True)
            figures["traced"] = turn.result()
        return figures

    def peak_memory_mib(self) -> float:
        return self._worker.submit(peak_memory_mib, "self").result()

    def close(self) -> None:
        self._worker.shutdown()


class Stepscope:
    """A new daemon. Each turn is a `stepscope profile`, which plans anew."""

    def __init__(self, case: Case, settings: list[str]) -> None:
        self._words = [
            *(case.model, *case.flags(), "--set", "device_count.GPU=0", *settings),
        ]
        self._daemon = Daemon()
        try:
            with tempfile.TemporaryDirectory() as folder:
                self._daemon.cli("run", *self._words, "--out", folder)
                case.check([read_tensor(f) for f in sorted(Path(folder).iterdir())])
        except BaseException:
            self.close()
            raise

    def take_turn(self, steps: int, traces: bool) -> Figures:
        untraced = [] if traces else ["run_options.trace_level=NO_TRACE"]
        words = ["profile", *self._words, *untraced, f"--steps={steps}", "--json"]
        run = json.loads(self._daemon.cli(*words).stdout)
        figures = {"first": run["first_step_ms"], "step": run["step_ms"]["median"]}
        if traces:
            figures["traced"] = run["traced_step_ms"]["median"]
        return figures

    def peak_memory_mib(self) -> float:
        return peak_memory_mib(self._daemon.process.pid)

    def close(self) -> None:
        self._daemon.__exit__()
