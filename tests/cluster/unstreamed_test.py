"""What TensorFlow's client can do only with its streaming off, on any server.

BUILD turns it off; see "Keras" in docs/clusters.md.
"""

# See datasets_test.py.
import tracemalloc  # noqa: F401

import keras
import pytest

from tests.cluster.keras_test import X, Y, check_records_and_callbacks, losses, on_both

pytestmark = pytest.mark.usefixtures("connected")


def test_records_of_unknown_length(allowed):
    check_records_and_callbacks(allowed, steps_per_epoch=None)


class Batches(keras.utils.PyDataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        return X[index::6], Y[index::6]


def test_a_python_dataset():
    on_both(lambda _: losses(Batches))
