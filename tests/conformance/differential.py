"""Runs an op's cases on the daemon and on in-process TensorFlow, and compares."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import ml_dtypes
import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry

from tests.conformance.case import Array, Case
from tests.conformance.graph_level import TracingSession, unoptimised

Outcome = list[Array] | Exception

# Floats agree if |got - want| <= tolerance * (1 + |want|). For the 16-bit types
# that is two units in the last place, as TensorFlow rounds after each step.
_TOLERANCES = {
    np.dtype(np.float64): 1e-12,
    np.dtype(np.complex128): 1e-12,
    np.dtype(np.float32): 2e-6,
    np.dtype(np.complex64): 2e-6,
    np.dtype(np.float16): 2**-9,
    np.dtype(ml_dtypes.bfloat16): 2**-6,
}


def _config() -> Any:
    config = tf.compat.v1.ConfigProto(
        intra_op_parallelism_threads=2, inter_op_parallelism_threads=1
    )
    # A dtype without a kernel must fail only the steps that need it.
    config.graph_options.place_pruned_graph = True
    return config


def _unoptimised_config() -> Any:
    config = _config()
    config.MergeFrom(unoptimised())
    return config


class OpGraph:
    """Nodes of one op, on placeholders of unknown shape.

    Cases that differ only in shapes and values share a node, so its kernel also
    shows that it copes with a change of shape.
    """

    def __init__(self, op: str) -> None:
        self.graph = tf.Graph()
        self._op = op_def_registry.get(op)
        if retired_in := self._op.deprecation.version:
            # Importing an old graph makes this one as old.
            with self.graph.as_default():
                old = tf.compat.v1.GraphDef(versions={"producer": retired_in - 1})
                tf.import_graph_def(old)
        self._placeholders: dict[tuple[int, Any, Any], Any] = {}
        self._nodes: dict[str, tuple[Any, list[Any]]] = {}

    def add(self, case: Case) -> tuple[Any, list[Any]]:
        """The case's node, and what to fetch."""
        inputs = [
            (i, x.dtype, x.shape if i in case.known_shapes else None)
            for i, x in enumerate(case.inputs)
        ]
        key = repr((inputs, case.attrs, case.own_feed is None))
        if key not in self._nodes:
            with self.graph.as_default():
                arguments = self._arguments([self._placeholder(*x) for x in inputs])
                op_def_library.apply_op(self._op.name, **(arguments | case.attrs))
                node = self.graph.get_operations()[-1]
                # The client itself would answer the fetch of a fed tensor.
                fed = case.own_feed is not None
                fetches = [tf.identity(node.outputs[0])] if fed else node.outputs
            self._nodes[key] = (node, fetches)
        return self._nodes[key]

    def run(self, session: Any, case: Case) -> Outcome:
        node, fetches = self.add(case)
        feeds = dict(zip(node.inputs, case.inputs, strict=True))
        if case.own_feed is not None:
            feeds[node.outputs[0]] = case.own_feed
        try:
            values = session.run(fetches or node, feeds) or []
        except tf.errors.OpError as error:
            failure: Exception = error
            return failure
        return [
            np.asarray(value, output.dtype.as_numpy_dtype)
            for value, output in zip(values, fetches, strict=True)
        ]

    def _placeholder(self, position: int, dtype: Any, shape: Any) -> Any:
        key = (position, dtype, shape)
        if key not in self._placeholders:
            self._placeholders[key] = tf.compat.v1.placeholder(dtype, shape)
        return self._placeholders[key]

    def _arguments(self, inputs: list[Any]) -> dict[str, Any]:
        """Names the inputs, and asks for each attribute's default."""
        declared = self._op.input_arg
        lists = [a.name for a in declared if a.number_attr or a.type_list_attr]
        # Lists share the inputs that are to spare evenly.
        length = (len(inputs) - len(declared)) // max(len(lists), 1) + 1
        rest = iter(inputs)
        arguments: dict[str, Any] = {attr.name: None for attr in self._op.attr}
        for argument in declared:
            is_list = argument.name in lists
            arguments[argument.name] = (
                [*islice(rest, length)] if is_list else next(rest)
            )
            for inferred in [
                argument.type_attr,
                argument.number_attr,
                argument.type_list_attr,
            ]:
                arguments.pop(inferred, None)
        return arguments


def _wrong_elements(got: Array, want: Array, exact: bool) -> Any:
    if want.dtype not in _TOLERANCES:
        return got != want
    tolerance = 0 if exact else _TOLERANCES[want.dtype]
    wide = np.complex128 if want.dtype.kind == "c" else np.float64
    got, want = got.astype(wide), want.astype(wide)
    return ~np.isclose(got, want, rtol=tolerance, atol=tolerance, equal_nan=True)


def _summary(outcome: Outcome) -> str:
    if isinstance(outcome, list):
        return str([f"{x.dtype}{list(x.shape)}" for x in outcome])
    # The client puts the node's traceback before the cause.
    cause = str(outcome).rpartition("Node: ")[2].partition("[[")[0].strip()
    return f"{type(outcome).__name__}({cause[:200]!r})"


def difference(case: Case, got: Outcome, want: Outcome) -> str | None:
    """How our outcome differs from TensorFlow's, if it does."""
    contrast = f"got {_summary(got)}, want {_summary(want)}"
    if not (isinstance(got, list) and isinstance(want, list)):
        return None if type(got) is type(want) else contrast
    if _summary(got) != _summary(want):
        return contrast
    got, want = case.canonical(got), case.canonical(want)
    for port, theirs in enumerate(want[: case.defined_outputs]):
        ours = got[port]
        wrong = np.flatnonzero(_wrong_elements(ours, theirs, case.exact))
        if wrong.size:
            first = wrong[:4]
            return (
                f"{wrong.size} elements of output {port} differ; at {first} "
                f"got {ours.flat[first]}, want {theirs.flat[first]}"
            )
    return None


def _lacks_kernel(outcome: Outcome) -> bool:
    signs = ["No OpKernel was registered", "The input data type is not supported"]
    return not isinstance(outcome, list) and any(s in str(outcome) for s in signs)


def _has_bad_index(outcome: Outcome) -> bool:
    signs = ["is not in [0, ", "does not index into", "but params is empty"]
    return not isinstance(outcome, list) and any(s in str(outcome) for s in signs)


@dataclass
class Report:
    """What comparing an op's cases showed.

    Attributes:
      values: The number of cases in which TensorFlow gave values.
      errors: The number of cases in which TensorFlow gave an error.
      ran: Whether a trace showed the op's kernel on the device under test.
      dtypes: Each type attribute and dtype with which the daemon gave values.
    """

    values: int = 0
    errors: int = 0
    ran: bool = False
    dtypes: set[tuple[str, str]] = field(default_factory=set)
    differences: list[str] = field(default_factory=list)


def _dtypes_of(node: Any) -> set[tuple[str, str]]:
    return {
        (name, tf.as_dtype(attr.type).name)
        for name, attr in node.node_def.attr.items()
        if attr.type
    }


def compare(
    op: str,
    drawn: Sequence[Case],
    target: str,
    on_gpu: bool = False,
    optimise: bool = True,
) -> Report:
    ours, theirs = OpGraph(op), OpGraph(drawn[0].judging_op or op)
    cases = []
    for case in drawn:
        try:
            ours.add(case)
        except TypeError as error:
            # The client refuses a dtype that TensorFlow's schema lacks.
            if "not in list of allowed values" not in str(error):
                raise
        else:
            theirs.add(case.stand_in or case)
            cases.append(case)
    report = Report()
    config = _config() if optimise else _unoptimised_config()
    with (
        tf.compat.v1.Session(target, ours.graph, config) as session,
        tf.compat.v1.Session("", theirs.graph, _unoptimised_config()) as oracle,
    ):
        daemon = TracingSession(session, {op}, "GPU" if on_gpu else "CPU")
        for case in cases:
            want = theirs.run(oracle, case.stand_in or case)
            # We may have dtypes that TensorFlow lacks, but not the reverse.
            if _lacks_kernel(want):
                continue
            # As in TensorFlow, only the CPU's kernels report that.
            if on_gpu and _has_bad_index(want):
                continue
            if isinstance(want, list):
                want = case.adapt(want)
                report.values += 1
                report.dtypes |= _dtypes_of(ours.add(case)[0])
            else:
                report.errors += 1
            if problem := difference(case, ours.run(daemon, case), want):
                report.differences.append(f"{op}({case}): {problem}")
    report.ran = op in daemon.ran
    return report
