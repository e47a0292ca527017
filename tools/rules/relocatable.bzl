"""Link flags for a program that is also shipped, with its libraries in ../lib."""

RELOCATABLE = ["-Wl,-rpath,$$ORIGIN/../lib"]
