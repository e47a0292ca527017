"""C++ libraries and tests that use Qt."""

load(":cc.bzl", "cc_library", "cc_test")

# Qt's `slots` and `emit` macros collide with names in Abseil and the standard
# library, so the code spells them Q_SIGNALS and Q_EMIT.
_DEFINES = ["QT_NO_KEYWORDS"]

def qt_cc_library(name, moc = False, **kwargs):
    """Compiles NAME.h and NAME.cc into a cc_library called NAME.

    Args:
      name: The name of both files, without its extension.
      moc: Whether the header declares signals. NAME.cc must then end by
        including NAME.moc, which saves parsing Qt's headers a second time.
      **kwargs: Passed on to cc_library.
    """
    if moc:
        native.genrule(
            name = name + "_moc",
            srcs = [name + ".h"],
            outs = [name + ".moc"],
            cmd = "$(location @deps//:moc) -i $< -o $@",
            tools = ["@deps//:moc"],
        )
    cc_library(
        name = name,
        srcs = [name + ".cc"],
        hdrs = [name + ".h"],
        textual_hdrs = [name + ".moc"] if moc else [],
        defines = _DEFINES,
        **kwargs
    )

def qt_cc_test(name, **kwargs):
    """A cc_test that needs no display.

    Args:
      name: The target's name.
      **kwargs: Passed on to cc_test.
    """
    cc_test(
        name = name,
        env = {"QT_QPA_PLATFORM": "offscreen"},
        defines = _DEFINES,
        **kwargs
    )
