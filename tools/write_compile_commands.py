"""Turns the JSON of `bazel aquery`, on standard input, into compile_commands.json."""

import json
import sys
from pathlib import Path

# Clang-based tools stop at this flag of GCC's, and at its precompiled headers.
GCC_ONLY = ("-fno-canonical-system-headers", "-includebazel-out/")


def for_clang(arguments: list[str]) -> list[str]:
    """Spells out what Bazel's environment and the compiler's build imply."""
    compiler = Path(arguments[0])
    prefix = compiler.parent.parent
    sysroot = prefix / compiler.name.removesuffix("-gcc") / "sysroot"
    flags = [
        flag.replace(f"-I{prefix}", f"-isystem{prefix}")
        for flag in arguments[1:]
        if not flag.startswith(GCC_ONLY)
    ]
    return [
        str(compiler),
        f"--sysroot={sysroot}",
        *flags,
        "-Wno-unknown-warning-option",
    ]


def main() -> None:
    commands = {}
    for action in json.load(sys.stdin)["actions"]:
        arguments = action["arguments"]
        source = arguments[arguments.index("-c") + 1]
        commands[source] = {
            "directory": str(Path.cwd()),
            "file": source,
            "arguments": for_clang(arguments),
        }
    output = Path("compile_commands.json")
    output.write_text(json.dumps(list(commands.values()), indent=2) + "\n")
    print(f"Wrote {len(commands)} commands to {output}")


if __name__ == "__main__":
    main()
