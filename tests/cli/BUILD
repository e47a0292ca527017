load("//tools/rules:python.bzl", "oracle_test")

exports_files(
    ["graphs.py"],
    visibility = [
        "//tests:__subpackages__",
        "//tools/bench:__pkg__",
    ],
)

filegroup(
    name = "fixtures",
    srcs = [
        "conftest.py",
        "graphs.py",
        "//tests/harness:daemon_and_cli",
    ],
)

oracle_test(
    name = "commands_test",
    data = [":fixtures"],
)

oracle_test(
    name = "bad_input_test",
    data = [
        ":fixtures",
        "//examples:example_model",
    ],
)

oracle_test(
    name = "saved_models_test",
    data = [":fixtures"],
)

oracle_test(
    name = "options_test",
    data = [":fixtures"],
)

oracle_test(
    name = "traces_test",
    data = [":fixtures"],
)

oracle_test(
    name = "engine_test",
    data = [
        ":fixtures",
        "//tests/harness:stock_server",
    ],
)

oracle_test(
    name = "tuning_test",
    data = [":fixtures"],
)

oracle_test(
    name = "files_test",
    data = [
        ":fixtures",
        "//tests/harness:locales",
    ],
)

oracle_test(
    name = "outputs_test",
    data = [":fixtures"],
)

oracle_test(
    name = "history_commands_test",
    data = [
        ":fixtures",
        "//tests/robustness:format1/history.sqlite",
    ],
)

oracle_test(
    name = "opened_models_test",
    data = [
        ":fixtures",
        "//tests/harness:watching.py",
    ],
)

oracle_test(
    name = "verdicts_test",
    data = [
        ":fixtures",
        "//tests/harness:watching.py",
    ],
)

filegroup(
    name = "other_readers",
    srcs = [
        "other_readers.py",
        "readers.py",
        "@readers//:python",
    ],
    visibility = ["//tools/bench:__pkg__"],
)

oracle_test(
    name = "profiles_test",
    data = [
        ":fixtures",
        ":other_readers",
    ],
)

oracle_test(
    name = "sharing_test",
    data = [
        ":fixtures",
        ":other_readers",
    ],
)

oracle_test(
    name = "models_compared_test",
    data = [":fixtures"],
)

oracle_test(
    name = "published_models_test",
    size = "medium",
    data = [":fixtures"],
)
