"""Graphs that span a cluster. Each takes a function that opens a session."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

type Open = Callable[..., Any]

PS, WORKER = "/job:ps/task:0", "/job:worker/task:0"
_DATA = np.random.default_rng(0).normal(size=(16, 6, 6, 2)).astype(np.float32)


def _variable(name: str, shape: list[int], resource: bool = True) -> Any:
    values = np.random.default_rng(len(name)).normal(size=shape) / 4
    return tf.Variable(values.astype(np.float32), name=name, use_resource=resource)


def training(open_session: Open) -> Any:
    with tf.device(tf.train.replica_device_setter(1, worker_device=WORKER)):
        x = tf.placeholder(tf.float32, [None, 6, 6, 2])
        image = tf.nn.conv2d(x, _variable("filter", [3, 3, 2, 4]), 1, "VALID")
        image = tf.nn.relu(tf.nn.bias_add(image, _variable("b", [4], resource=False)))
        hidden = tf.reshape(image, [-1, 64]) @ _variable("weights", [64, 3])
        table = tf.nn.embedding_lookup(_variable("table", [10, 3]), [1, 7, 1])
        logits = tf.nn.elu(tf.nn.bias_add(hidden, _variable("bias", [3])))
        loss = tf.reduce_mean(tf.square(logits - tf.reduce_sum(table, 0)))
        step = tf.train.create_global_step()
        train = tf.train.AdamOptimizer(0.01).minimize(loss, step)
    with open_session() as session:
        session.run(tf.global_variables_initializer())
        losses = [session.run([loss, train], {x: _DATA})[0] for _ in range(10)]
        return losses, session.run([logits, tf.global_variables()], {x: _DATA})


def inference(open_session: Open) -> Any:
    """A stock master fuses these ops."""
    with tf.device(WORKER):
        x = tf.placeholder(tf.float32, [16, 6, 6, 2])
        weights, bias = _DATA[0, :2, :2], _DATA[1, 0, 0]
        image = tf.nn.conv2d(x, weights[..., None] * [1, -1], 1, "SAME")
        image = tf.nn.leaky_relu(tf.nn.bias_add(image, bias), 0.3)
        deep = tf.nn.depthwise_conv2d(image, weights[..., None], [1] * 4, "SAME")
        rows = tf.reshape(tf.nn.relu6(tf.nn.bias_add(deep, bias)), [-1, 2])
        results = [
            activation(tf.nn.bias_add(rows @ (weights[0] + index), bias))
            for index, activation in enumerate(
                [
                    tf.tanh,
                    tf.sigmoid,
                    lambda y: y * tf.sigmoid(y),
                    tf.compat.v2.nn.gelu,
                    lambda y: tf.compat.v2.nn.gelu(y, approximate=True),
                ]
            )
        ]
    with open_session() as session:
        return session.run(results, {x: _DATA})


def loop(open_session: Open) -> Any:
    """With a branch and a loop inside it, a variable, and its gradient."""
    with tf.device(PS):
        weight, visits = _variable("weight", [2]), _variable("visits", [])
    count = tf.placeholder(tf.int32, [])

    def inner(j: Any, x: Any) -> Any:
        with tf.device(PS):
            return j + 1, tf.sin(x * weight) + 1

    def halve(x: Any) -> Any:
        with tf.device(WORKER):
            return x / 2

    def body(i: Any, x: Any) -> Any:
        with tf.device(WORKER):
            _, x = tf.while_loop(lambda j, _: j < i, inner, [0, x + 1])
        with tf.device(PS):
            x = tf.cond(tf.equal(i % 2, 0), lambda: halve(x), lambda: x * weight)
        with tf.control_dependencies([visits.assign_add(1.0)]):
            return i + 1, tf.identity(x)

    _, result = tf.while_loop(lambda i, _: i < count, body, [0, tf.ones([2])])
    (gradient,) = tf.gradients(result, weight)
    with open_session() as session:
        session.run(tf.global_variables_initializer())
        results = [session.run([result, gradient], {count: n}) for n in (5, 0, 1)]
        return results, session.run(visits)


def branches(open_session: Open) -> Any:
    """A loop on an untaken branch is dead on every task."""
    index = tf.placeholder(tf.int32, [])

    def on(device: str, value: Callable[[], Any]) -> Any:
        with tf.device(device):
            return value()

    def counted() -> Any:
        return tf.while_loop(
            lambda i: i < 7, lambda i: [on(PS, lambda: i + 2)], [index]
        )

    chosen = tf.switch_case(
        index,
        [
            lambda: on(PS, lambda: index - 10),
            lambda: on(WORKER, counted),
            lambda: on(WORKER, lambda: index * 100),
        ],
    )
    with open_session() as session:
        return [session.run(chosen, {index: each}) for each in (0, 1, 2, 9, -1)]


def partial_run(open_session: Open) -> Any:
    a, b = tf.placeholder(tf.float32, []), tf.placeholder(tf.float32, [])
    with tf.device(PS):
        first = a * 2
    with tf.device(WORKER):
        second = first + b
    with open_session() as session:
        handle = session.partial_run_setup([first, second], [a, b])
        return [
            session.partial_run(handle, first, {a: 4}),
            session.partial_run(handle, second, {b: 1}),
        ]


def bfloat16_transfers(open_session: Open) -> Any:
    x = tf.placeholder(tf.float32, [])
    with tf.device(PS):
        y = tf.as_string(x, precision=7)
    with open_session("graph_options { enable_bfloat16_sendrecv: true }") as session:
        return float(session.run(y, {x: 1.2345678}))
