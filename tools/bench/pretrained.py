"""Exports a pretrained transformer from Hugging Face as a SavedModel.

    pretrained.py NAME FOLDER

It runs in a process of its own, because transformers needs the old Keras.
"""

import os
import sys

os.environ["TF_USE_LEGACY_KERAS"] = "1"

import tensorflow as tf
import transformers


def main(name: str, folder: str) -> None:
    model = transformers.TFAutoModel.from_pretrained(name)
    ids = tf.TensorSpec([None, None], tf.int32)

    def serve(tokens: tf.Tensor, mask: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"states": model(tokens, attention_mask=mask).last_hidden_state}

    tf.saved_model.save(model, folder, tf.function(serve, input_signature=[ids, ids]))


if __name__ == "__main__":
    main(*sys.argv[1:])
