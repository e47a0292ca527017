load("//tools/rules:cc.bzl", "cc_binary", "cc_library")

package(default_visibility = ["//visibility:public"])

exports_files([
    "certificates.py",
    "ssh_server.py",
    "watching.py",
])

filegroup(
    name = "locales",
    srcs = [
        "locales.py",
        "@deps//:locale_archive",
    ],
)

# daemon.py, with the daemon.
filegroup(
    name = "daemon",
    srcs = [
        "daemon.py",
        "//daemon:stepscoped",
    ],
)

# daemon.py, with the daemon and the command line.
filegroup(
    name = "daemon_and_cli",
    srcs = [
        ":daemon",
        "//tools/cli:stepscope",
    ],
)

cc_library(
    name = "temporary_directory",
    testonly = True,
    srcs = ["temporary_directory.cc"],
    hdrs = ["temporary_directory.h"],
    deps = ["@deps//:absl"],
)

cc_library(
    name = "test_daemon",
    testonly = True,
    srcs = ["test_daemon.cc"],
    hdrs = ["test_daemon.h"],
    data = ["//daemon:stepscoped"],
    deps = [
        ":temporary_directory",
        "//daemon/client:client_options",
        "//daemon/client:daemon_program",
        "//daemon/process:state_dir",
        "//daemon/transport:unix_socket",
    ],
)

cc_binary(
    name = "libloopback_bind.so",
    srcs = ["loopback_bind.cc"],
    # It is loaded into Python, which has no sanitizer's runtime.
    copts = ["-fno-sanitize=all"],
    # A sanitizer's link flag comes last and cannot be undone.
    linkopts = [
        "-nodefaultlibs",
        "-lc",
    ],
    linkshared = True,
)

filegroup(
    name = "stock_server",
    srcs = [
        "stock_server.py",
        ":libloopback_bind.so",
    ],
)

# The daemon and the command line, with the plug-in that SIMULATED_GPU names.
filegroup(
    name = "simulated_gpu",
    testonly = True,
    srcs = [
        "prefer_gpu.pbtxt",
        ":daemon_and_cli",
        "//runtime/devices/simulated:libsimulated_gpu.so",
    ],
)

filegroup(
    name = "cluster",
    srcs = [
        "cluster.py",
        ":daemon_and_cli",
        ":stock_server",
    ],
)
