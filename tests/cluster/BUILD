load("//tools/rules:python.bzl", "oracle_test")

[
    oracle_test(
        name = name,
        data = [
            "conftest.py",
            "//tests/conformance:graph_level.py",
            "//tests/harness:cluster",
            "//tests/harness:watching.py",
        ] + data,
        # An eager client opens a server of its own.
        env = {
            "LD_PRELOAD": "tests/harness/libloopback_bind.so",
            # See "Keras" in docs/clusters.md.
            "TF_ENABLE_EAGER_CLIENT_STREAMING_ENQUEUE": str(name != "unstreamed_test").lower(),
        },
    )
    for name, data in {
        "collectives_test": [],
        "datasets_test": ["pipelines.py"],
        "files_test": ["pipelines.py"],
        "keras_test": [],
        "saved_iterators_test": ["pipelines.py"],
        "eager_cluster_test": [
            "eager_test.py",
            "//tests/harness:simulated_gpu",
        ],
        "eager_test": [],
        "master_test": [],
        "mixes_test": [
            "programs.py",
            "//tests/harness:simulated_gpu",
        ],
        "protocol_test": ["//proto/tensorflow:descriptors"],
        "unstreamed_test": ["keras_test.py"],
    }.items()
]

exports_files(
    [
        "collectives_test.py",
        "datasets_test.py",
        "files_test.py",
        "saved_iterators_test.py",
    ],
    visibility = ["//tests/conformance:__pkg__"],
)
