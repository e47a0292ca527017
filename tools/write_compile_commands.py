"""Turns the JSON of `bazel aquery`, on standard input, into compile_commands.json."""

import json
import sys
from pathlib import Path

TRIPLE = "x86_64-conda-linux-gnu"


def for_editors(arguments: list[str]) -> list[str]:
    """Spells out what Bazel's environment and the compiler's build imply."""
    compiler, *flags = arguments
    prefix = Path(compiler).parent.parent
    # Only the Clang that made a precompiled header can read it.
    if "-include-pch" in flags:
        at = flags.index("-include-pch")
        del flags[at : at + 2]
    # Only conda's Clang knows where conda keeps the standard library.
    (standard,) = prefix.glob(f"lib/gcc/{TRIPLE}/*/include/c++")
    return [
        compiler,
        f"--sysroot={prefix}/{TRIPLE}/sysroot",
        f"-isystem{standard}",
        f"-isystem{standard}/{TRIPLE}",
        # For a tool without compiler headers of its own, such as the lint environment's.
        *(f"-idirafter{each}" for each in prefix.glob("lib/clang/*/include")),
        *(flag.replace(f"-I{prefix}", f"-isystem{prefix}") for flag in flags),
    ]


def main() -> None:
    commands = {}
    for action in json.load(sys.stdin)["actions"]:
        arguments = action["arguments"]
        source = arguments[arguments.index("-c") + 1]
        commands[source] = {
            "directory": str(Path.cwd()),
            "file": source,
            "arguments": for_editors(arguments),
        }
    output = Path("compile_commands.json")
    output.write_text(json.dumps(list(commands.values()), indent=2) + "\n")
    print(f"Wrote {len(commands)} commands to {output}")


if __name__ == "__main__":
    main()
