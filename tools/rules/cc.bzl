"""The native C++ rules, with a header from //tools/precompiled."""

# Tests are much of the build, and nothing depends on their speed.
TEST_COPTS = ["-O0", "-U_FORTIFY_SOURCE"]

# GCC promises that a precompiled header works only with the -f, -m and -O flags
# that it was made with, so a target with other ones goes without.
_HEADER_FOR_FLAGS = {(): "common", ("-O1",): "common_o1", tuple(TEST_COPTS): "test"}

def _compile(rule, deps_attribute, copts = [], precompiled = None, **kwargs):
    flags = tuple([flag for flag in copts if not flag.startswith(("-D", "-W", "-w"))])
    header = precompiled or _HEADER_FOR_FLAGS.get(flags)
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
