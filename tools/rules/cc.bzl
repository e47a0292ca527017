"""The native C++ rules, with a header from //tools/precompiled."""

# Tests are much of the build, and nothing depends on their speed.
TEST_COPTS = ["-O0", "-U_FORTIFY_SOURCE"]

# For kernels whose inner loops are their own.
NUMERIC_COPTS = [
    # Plain loops are vectorised too, conditions included.
    "-ftree-vectorize",
    "-fno-trapping-math",
    # Only an explicit MulAdd is fused. Some error terms depend on that, and so
    # does which pixel is read and which box is kept.
    "-ffp-contract=off",
]

# GCC promises that a precompiled header works only with the -f, -m and -O flags
# that it was made with, so a target with other ones goes without.
_HEADER_FOR_FLAGS = {("-O1",): "proto_o1", tuple(NUMERIC_COPTS): "numeric", tuple(TEST_COPTS): "test"}

# These seldom use protobuf, and GCC would instantiate its templates for each file.
_WITHOUT_PROTOS = tuple(["runtime/" + name for name in ["core", "devices", "executor", "graph", "kernels", "ops", "passes"]])

def _header_for(copts):
    flags = tuple([flag for flag in copts if not flag.startswith(("-D", "-W", "-w"))])
    if flags:
        return _HEADER_FOR_FLAGS.get(flags)
    return "abseil" if native.package_name().startswith(_WITHOUT_PROTOS) else "proto"

def _compile(rule, deps_attribute, copts = [], precompiled = None, **kwargs):
    header = precompiled or _header_for(copts)
    if header and kwargs.get("srcs"):
        label = "//tools/precompiled:" + header
        kwargs[deps_attribute] = kwargs.get(deps_attribute, []) + [label]
        copts = copts + ["-Winvalid-pch", "-include$(BINDIR)/tools/precompiled/%s.pch.h" % header]
    rule(copts = copts, **kwargs)

def cc_library(name, **kwargs):
    # No program would use the shared library that is otherwise linked for each.
    _compile(native.cc_library, "implementation_deps", name = name, linkstatic = True, **kwargs)

def cc_binary(name, **kwargs):
    _compile(native.cc_binary, "deps", name = name, **kwargs)

def cc_test(name, copts = [], **kwargs):
    _compile(native.cc_test, "deps", name = name, copts = TEST_COPTS + copts, **kwargs)
