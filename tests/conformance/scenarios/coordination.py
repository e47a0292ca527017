"""Scenarios for what steps coordinate with: more queues, staging, accumulators."""

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.ops import data_flow_ops

from tests.conformance.scenario import Step, Steps, functional, scalar, unknown

raw = tf.raw_ops


def shuffled_and_prioritised() -> Steps:
    shuffled = tf.RandomShuffleQueue(20, 3, [tf.int32], [[]], seed=7)
    yield Step(shuffled.enqueue_many([tf.range(9)]))
    yield Step(shuffled.dequeue_many(6))
    yield Step(shuffled.close())
    yield Step(shuffled.dequeue_up_to(5))
    ordered = tf.PriorityQueue(9, [tf.string], [[]])
    yield Step(ordered.enqueue_many([np.int64([5, -1, 3]), list("abc")]))
    yield Step(ordered.dequeue_many(3))


def old_style_queues() -> Steps:
    attrs = {"component_types": [tf.int64], "shapes": [[]]}
    for handle, types in [
        (raw.FIFOQueue(**attrs), [tf.int64]),
        (raw.PaddingFIFOQueue(**attrs), [tf.int64]),
        (raw.RandomShuffleQueue(**attrs, seed=1), [tf.int64]),
        (raw.PriorityQueue(**attrs), [tf.int64] * 2),
    ]:
        queue = {"handle": handle, "component_types": types}
        yield Step(
            raw.QueueEnqueue(handle=handle, components=[np.int64(4)] * len(types))
        )
        yield Step(
            raw.QueueEnqueueMany(
                handle=handle, components=[np.int64([7, 1, 2, 9])] * len(types)
            )
        )
        yield Step(raw.QueueDequeue(**queue))
        yield Step(raw.QueueDequeueMany(**queue, n=2))
        yield Step(raw.QueueClose(handle=handle))
        yield Step([raw.QueueSize(handle=handle), raw.QueueIsClosed(handle=handle)])
        yield Step(raw.QueueDequeueUpTo(**queue, n=2))


def staging() -> Steps:
    area = data_flow_ops.StagingArea(
        [tf.float32, tf.int32], capacity=3, memory_limit=99
    )
    x = unknown()
    put = area.put([x, tf.size(x)])
    for value in [[1], [2, 3], [4]]:
        yield Step(put, {x: value})
    yield Step([area.size(), area.peek(1)])
    yield Step(area.get())
    yield Step(put, {x: np.ones(40)}, fails=True)
    yield Step(area.clear())
    yield Step(area.size())


def critical_section() -> Steps:
    count, section = tf.Variable(0), tf.CriticalSection()
    yield Step(count.initializer)
    yield Step(
        tf.group([section.execute(lambda: count.assign(count + 1)) for _ in range(9)])
    )
    yield Step(count)


def accumulators() -> Steps:
    x, step = unknown(), scalar(tf.int64)
    mean = tf.ConditionalAccumulator(tf.float32, [None])
    total = raw.ConditionalAccumulator(
        dtype=tf.float32, shape=[2], reduction_type="SUM"
    )
    apply = [
        mean.apply_grad(x, step),
        raw.AccumulatorApplyGradient(handle=total, local_step=step, gradient=x),
    ]
    counts = [mean.num_accumulated(), raw.AccumulatorNumAccumulated(handle=total)]
    yield Step(
        [
            mean.set_global_step(2),
            raw.AccumulatorSetGlobalStep(handle=total, new_global_step=2),
        ]
    )
    for local_step in [1, 2, 3]:
        yield Step(apply, {x: [local_step, 8], step: local_step})
    yield Step(apply[0], {x: [1, 2, 3], step: 2}, fails=True)
    yield Step(counts)
    yield Step(
        [
            mean.take_grad(1),
            raw.AccumulatorTakeGradient(handle=total, num_required=2, dtype=tf.float32),
        ]
    )
    yield Step(apply, {x: [1, 1], step: 2})
    yield Step(counts)
    rows = tf.SparseConditionalAccumulator(tf.float32, [5, 2])
    yield Step(rows.apply_grad([0, 3], [[1.0, 2], [3, 4]], [5, 2]))
    yield Step(rows.apply_grad([3, 4], [[5.0, 6], [7, 8]], [5, 2]))
    yield Step(list(rows.take_grad(2)))


def old_style_state() -> Steps:
    stack = raw.Stack(elem_type=tf.float32)
    with tf.control_dependencies([raw.StackPush(handle=stack, elem=[1.0, 2])]):
        top = raw.StackPop(handle=stack, elem_type=tf.float32)
    with tf.control_dependencies([top]):
        yield Step([top, raw.StackClose(handle=stack)])
    temporary = raw.TemporaryVariable(shape=[2], dtype=tf.float32, var_name="sum")
    temporary = tf.assign_add(tf.assign(temporary, [1, 2]), [3, 4])
    yield Step(raw.DestroyTemporaryVariable(ref=temporary, var_name="sum"))
    variable = tf.Variable([1.0, 5], use_resource=False)
    yield Step(variable.initializer)
    for scatter in [raw.ScatterNdMin, raw.ScatterNdMax]:
        yield Step(scatter(ref=variable, indices=[[0], [1]], updates=[2.0, 4]))


def generators() -> Steps:
    generator = tf.random.Generator.from_seed(5, alg="philox")
    yield Step(generator.state.initializer)
    yield Step(generator.normal([3]))
    state = {"resource": generator.state.handle, "algorithm": 1}
    yield Step(raw.RngSkip(**state, delta=2))
    for op in [
        raw.StatefulStandardNormalV2,
        raw.StatefulTruncatedNormal,
        raw.StatefulUniform,
        raw.StatefulUniformFullInt,
    ]:
        yield Step(op(**state, shape=[5]))
    yield Step(raw.StatefulUniformInt(**state, shape=[5], minval=2, maxval=9))
    yield Step(generator.binomial([3, 2], [5.0, 50], [0.3, 0.6]))
    yield Step(generator.state)


def own_calls() -> Steps:
    x = unknown()
    add = tf.function(lambda i, y: y + tf.cast(i, tf.float32)).get_concrete_function(
        tf.TensorSpec([], tf.int32), tf.TensorSpec(None)
    )
    add.add_to_graph(tf.get_default_graph())
    yield Step(raw.For(start=9, limit=1, delta=-3, input=[x], body=add), {x: 1})
    yield Step(
        raw.RemoteCall(target="/device:CPU:0", args=[2, x], Tout=[tf.float32], f=add),
        {x: 1},
    )
    yield Step(raw.DeviceIndex(device_names=["TPU", "CPU"]), cpu_only=True)
    limits = {"num_batch_threads": 1, "max_batch_size": 4, "batch_timeout_micros": 10}
    yield Step(
        tf.nondifferentiable_batch_function(**limits)(lambda y: y * 2)(x), {x: [1, 2]}
    )
    (batch,), index, call = raw.Batch(
        in_tensors=[x], grad_timeout_micros=10, allowed_batch_sizes=[4], **limits
    )
    own = raw.Unbatch(
        batched_tensor=batch * 2, batch_index=index, id=call, timeout_micros=10**7
    )
    yield Step(
        [
            batch,
            own,
            raw.UnbatchGrad(original_input=x, batch_index=index, grad=own, id=call),
        ],
        {x: [1, 2]},
    )


SCENARIOS = functional(
    shuffled_and_prioritised,
    old_style_queues,
    staging,
    critical_section,
    accumulators,
    old_style_state,
    generators,
    own_calls,
)
