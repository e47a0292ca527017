"""An unmodified eager program on the daemon gives local TensorFlow's results."""

import gc
import json
import threading

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.harness.daemon import SANITIZED
from tests.harness.watching import eventually, resident_mib, status

pytestmark = pytest.mark.usefixtures("connected")

HERE = "/job:localhost/replica:0/task:0/device:CPU:0"
THERE = "/job:worker/replica:0/task:0/device:CPU:0"
X = np.random.default_rng(0).normal(size=(24, 5)).astype(np.float32)


def run_on(device, program):
    with tf.device(device):
        results = tf.nest.flatten(program())
    for result in results:
        assert not tf.is_tensor(result) or result.device == device
    return [np.array(result) for result in results]


def ops():
    x = tf.constant(X)
    words = tf.strings.upper(tf.constant(["a", "bc"]))
    product = tf.nn.softmax(tf.matmul(x, x, transpose_b=True))
    return product, tf.math.top_k(x, 2), tf.split(x, 3), words, tf.zeros([0, 2]) + 1


def variables():
    v = tf.Variable(X)
    before = v.read_value()
    v.assign_add(tf.ones_like(v))
    v.scatter_nd_update([[0, 1]], [7.0])
    return before, v.read_value(), tf.gather(v, [3, 1])


def control_flow():
    steps = tf.Variable(0)

    @tf.function
    def collatz(n):
        seen = tf.TensorArray(tf.int32, 0, dynamic_size=True)
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            seen = seen.write(seen.size(), n)
            steps.assign_add(1)
        return seen.stack()

    return collatz(tf.constant(27)), collatz(tf.constant(6)), steps.read_value()


def gradients():
    w = tf.Variable(X[:5])

    @tf.function
    def layers(x):
        for _ in tf.range(3):
            x = tf.tanh(x @ w) if tf.reduce_sum(x) > 0 else tf.sin(x @ w)
        return x

    with tf.GradientTape(persistent=True) as tape:
        plain = tf.reduce_mean(tf.nn.relu(X @ w) ** 2)
        nested = tf.reduce_mean(layers(tf.constant(X)))
    return tape.gradient(plain, w), tape.gradient(nested, w)


def keras_fit():
    keras.utils.set_random_seed(3)
    model = keras.Sequential(
        [keras.Input([5]), keras.layers.Dense(8, "relu"), keras.layers.Dense(2)]
    )
    model.compile("adam", "mse", metrics=["mae"])
    labels = X[:, :2] * 2
    fitted = model.fit(
        X, labels, batch_size=5, epochs=3, validation_data=(X, labels), verbose=0
    )
    return fitted.history, model.get_weights(), model.predict(X, verbose=0)


def check_results(device, program):
    expected = run_on(HERE, program)
    for got, wanted in zip(run_on(device, program), expected, strict=True):
        if wanted.dtype.kind == "f":
            np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-6, strict=True)
        else:
            np.testing.assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize(
    "program", [ops, variables, control_flow, gradients, keras_fit]
)
def test_results_are_those_of_local_tensorflow(program):
    check_results(THERE, program)


def test_a_saved_model_is_restored_on_the_daemon(allowed):
    with tf.device(HERE):
        module = tf.Module()
        module.w = tf.Variable(X[:5])
        module.f = tf.function(
            lambda x: x @ module.w, input_signature=[tf.TensorSpec([None, 5])]
        )
        tf.saved_model.save(module, str(allowed))
    with tf.device(THERE):
        loaded = tf.saved_model.load(str(allowed))
        result = loaded.f(X)
    assert loaded.w.device == result.device == THERE
    np.testing.assert_allclose(result, X @ X[:5], rtol=1e-5, atol=1e-6)


def test_a_remote_tensor_can_be_used_outside_its_scope():
    with tf.device(THERE):
        a, v = tf.constant(X) + 1, tf.Variable(X)
    with tf.device(HERE):
        local = tf.constant(2.0)
    np.testing.assert_array_equal(a * a, (X + 1) * (X + 1))
    v.assign_add(a)
    mixed = tf.function(lambda x: v.assign(v * local + x))(a)
    np.testing.assert_allclose(mixed, (2 * X + 1) * 2 + X + 1, atol=1e-5)
    np.testing.assert_array_equal(v.numpy(), mixed)


def test_a_remote_function_can_use_a_variable_of_the_client():
    with tf.device(HERE):
        v = tf.Variable(3.0)

    @tf.function
    def grow(x):
        for _ in tf.range(4):
            x = x + v.assign_add(1.0)
        return x

    with tf.device(THERE):
        assert grow(tf.constant(1.0)).numpy() == 1 + 4 + 5 + 6 + 7
    assert v.numpy() == 7


def test_a_failure_spares_the_other_tensors():
    with tf.device(THERE):
        kept = tf.range(3)
        with pytest.raises(tf.errors.InvalidArgumentError, match="GatherV2"):
            tf.negative(tf.gather(kept, [7])).numpy()
        assert (kept + kept).numpy().tolist() == [0, 2, 4]
        with pytest.raises(tf.errors.UnimplementedError, match="lacks the op"):
            tf.raw_ops.DebugNumericSummary(input=kept).numpy()


def test_many_ops_leave_memory_flat(connected):
    def churn(count):
        with tf.device(THERE):
            x = tf.zeros([256])
            for index in range(count):
                x = x + x
                if index % 100 == 0:
                    tf.Variable(x).numpy()

    def in_use():
        return status(connected)["tensor_bytes_in_use"]

    churn(10_000)
    gc.collect()
    tensors, resident = in_use(), resident_mib(connected)
    churn(100_000)
    # Each tensor that leaked would add 1 KiB, and each entry of a table 100 bytes.
    assert eventually(lambda: in_use() <= tensors + 4096)
    assert SANITIZED or resident_mib(connected) < resident + 5


def test_a_window_is_recorded_as_a_run(connected):
    done = threading.Event()

    @tf.function
    def layer(x):
        return tf.nn.softmax(x, name="odds")

    def program():
        with tf.device(THERE):
            while not done.is_set():
                layer(tf.matmul(X, X, transpose_b=True)).numpy()

    with tf.device(THERE):
        layer(tf.zeros([24, 24]))
    thread = threading.Thread(target=program)
    thread.start()
    try:
        words = ["record", "--seconds=1", "--name=eager", "--json"]
        run = json.loads(connected.cli(*words).stdout)
    finally:
        done.set()
        thread.join()
    assert run["name"] == "eager"
    names = {node["op"]: node["name"] for node in run["nodes"]}
    assert names["MatMul"] == "MatMul"
    assert names["Softmax"].endswith("/odds")
    assert (
        json.loads(connected.cli("runs", "--json").stdout)[0]["run_id"] == run["run_id"]
    )

    idle = connected.cli("record", "--seconds=0.1", check=False)
    assert idle.returncode == 1
    assert "no eager operation" in idle.stderr


def test_connecting_again_keeps_the_tensors(connected):
    with tf.device(THERE):
        kept = tf.range(3) * 2
    tf.config.experimental_connect_to_host(connected.address)
    assert kept.numpy().tolist() == [0, 2, 4]
