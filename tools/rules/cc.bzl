"""The native C++ rules, with a header from //tools/precompiled."""

# For tests and other code whose speed nothing depends on. Nothing in the daemon
# may use it: the linker would give that code's slow copies of templates, such
# as those of std::string, to the whole process, shared libraries included.
UNOPTIMISED = ["-O0", "-U_FORTIFY_SOURCE"]

# These seldom use messages, and so need not be built again when one changes.
_WITHOUT_MESSAGES = tuple(["runtime/" + name for name in ["core", "devices", "executor", "graph", "kernels", "ops", "passes"]])

def _header_for(copts):
    # Clang refuses a header that was made with other -f or -O flags.
    flags = [flag for flag in copts if not flag.startswith(("-D", "-W", "-w"))]
    if flags not in [[], UNOPTIMISED]:
        return None
    package = native.package_name()
    if package.startswith("proto"):
        return "protobuf"
    tier = "abseil" if package.startswith(_WITHOUT_MESSAGES) else "qt" if package.startswith("gui") else "messages"
    return tier + ("_test" if flags else "")

def _compile(rule, deps_attribute, copts = [], **kwargs):
    header = _header_for(copts)
    if header and kwargs.get("srcs"):
        label = "//tools/precompiled:" + header
        kwargs[deps_attribute] = kwargs.get(deps_attribute, []) + [label]
        copts = copts + ["-include-pch", "$(BINDIR)/tools/precompiled/%s.pch" % header]
    rule(copts = copts, **kwargs)

def cc_library(name, **kwargs):
    # No program would use the shared library that is otherwise linked for each.
    _compile(native.cc_library, "implementation_deps", name = name, linkstatic = True, **kwargs)

def cc_binary(name, **kwargs):
    _compile(native.cc_binary, "deps", name = name, **kwargs)

def cc_test(name, copts = [], **kwargs):
    _compile(native.cc_test, "deps", name = name, copts = UNOPTIMISED + copts, **kwargs)
