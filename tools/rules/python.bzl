"""Python programs and tests, run by the oracle environment's interpreter."""

def oracle_test(name, data = [], **kwargs):
    """Runs NAME.py under pytest, with TensorFlow and NumPy at hand.

    Args:
      name: The test file's name, without its extension.
      data: The programs it starts and the Python files it imports.
      **kwargs: Passed on to sh_test.
    """
    native.sh_test(
        name = name,
        srcs = ["@oracle//:python"],
        args = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "$(rootpath %s.py)" % name],
        data = data + [name + ".py"],
        **kwargs
    )

def oracle_binary(name, main, data = [], python = "@oracle//:python", **kwargs):
    """A Python program for `tools/bazel run`.

    Args:
      name: The target's name.
      main: The file to run.
      data: The programs it starts and the Python files it imports.
      python: The interpreter.
      **kwargs: Passed on to sh_binary.
    """
    native.sh_binary(
        name = name,
        srcs = [python],
        args = ["$(rootpath %s)" % main],
        data = data + [main],
        **kwargs
    )
