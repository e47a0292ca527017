"""Scenarios for FIFO queues."""

import numpy as np
import tensorflow.compat.v1 as tf

from tests.conformance.scenario import Step, Steps, functional, scalar, unknown


def first_in_first_out() -> Steps:
    queue = tf.FIFOQueue(10, [tf.float32, tf.string], [[2], []])
    x, word, count = unknown(), unknown(tf.string), scalar()
    put, put_many = queue.enqueue([x, word]), queue.enqueue_many([x, word])
    take_many, take_up_to = queue.dequeue_many(count), queue.dequeue_up_to(count)
    yield Step(put, {x: [1, 2], word: "a"})
    yield Step(put, {x: [1, 2, 3], word: "a"}, fails=True)
    yield Step(put_many, {x: np.eye(5, 2), word: list("bcdef")})
    yield Step(put_many, {x: np.eye(2), word: ["b"]}, fails=True)
    yield Step([queue.size(), queue.is_closed()])
    yield Step(queue.dequeue())
    for size in [0, 2]:
        yield Step(take_many, {count: size})
    yield Step(take_many, {count: -1}, fails=True)
    yield Step(queue.close())
    yield Step(put, {x: [1, 2], word: "a"}, fails=True)
    yield Step(take_many, {count: 4}, fails=True)
    yield Step([queue.size(), queue.is_closed()])
    yield Step(take_up_to, {count: 4})
    yield Step(take_up_to, {count: 4}, fails=True)
    yield Step(queue.dequeue(), fails=True)


def a_step_waits_for_itself() -> Steps:
    """The batch is larger than the queue, so both ends must take turns."""
    queue = tf.FIFOQueue(2, [tf.int32], [[]])
    yield Step([queue.dequeue_many(7), queue.enqueue_many([tf.range(7)])])


def elements_of_any_shape() -> Steps:
    x = unknown()
    free, padded = (
        tf.FIFOQueue(5, [tf.float32]),
        tf.PaddingFIFOQueue(5, [tf.float32], [[None, None]]),
    )
    for value in [np.ones([1, 3]), np.eye(2)]:
        yield Step([free.enqueue(x), padded.enqueue(x)], {x: value})
    yield Step([free.dequeue(), padded.dequeue_many(2)])
    yield Step(free.dequeue_many(1), fails=True)


SCENARIOS = functional(
    first_in_first_out, a_step_waits_for_itself, elements_of_any_shape
)
