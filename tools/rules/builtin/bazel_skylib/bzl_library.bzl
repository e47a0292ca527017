"""Bazel's own packages declare documentation targets that nothing here builds."""

def bzl_library(**_kwargs):
    pass
