"""What a whole-graph scenario is, and how a session runs one.

A scenario is a generator that adds nodes to the default graph and yields the
steps to run, in order, in one session. It states no values: TensorFlow supplies
them, or the error code.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

from tests.conformance.differential import Outcome


@dataclass
class Step:
    """One call of Session.run.

    `fails` keeps a mistake in a scenario from passing as an agreed error. An
    `own_error` is what we raise where in-process TensorFlow has another code.
    `cpu_only` marks what TensorFlow promises only of a CPU: that an index out of
    range is an error, and that the last of two updates of one row wins.
    """

    fetches: Any
    feeds: Mapping[Any, Any] = field(default_factory=dict)
    fails: bool = False
    own_error: Any = None
    cpu_only: bool = False

    def run(self, session: Any) -> Outcome:
        try:
            values = session.run(self.fetches, self.feeds)
        except tf.errors.OpError as error:
            failure: Exception = error
            return failure
        return [np.asarray(x) for x in tf.nest.flatten(values) if x is not None]


Steps = Iterator[Step]
Scenario = Callable[[], Steps]


@contextmanager
def dataflow_style() -> Iterator[None]:
    """Makes tf.cond and tf.while_loop emit Switch and Merge, not If and While."""
    tf.disable_control_flow_v2()
    try:
        yield
    finally:
        tf.enable_control_flow_v2()


def functional(*scenarios: Scenario) -> dict[str, Scenario]:
    return {scenario.__name__: scenario for scenario in scenarios}


def dataflow(*scenarios: Scenario) -> dict[str, Scenario]:
    def restyled(scenario: Scenario) -> Scenario:
        def steps() -> Steps:
            with dataflow_style():
                yield from scenario()

        return steps

    return {f"{scenario.__name__}_v1": restyled(scenario) for scenario in scenarios}


def in_both_styles(*scenarios: Scenario) -> dict[str, Scenario]:
    return functional(*scenarios) | dataflow(*scenarios)


def unknown(dtype: Any = tf.float32) -> Any:
    """An input of which the client can check nothing."""
    return tf.placeholder(dtype)


def scalar(dtype: Any = tf.int32) -> Any:
    return tf.placeholder(dtype, [])
