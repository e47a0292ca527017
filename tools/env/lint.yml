# Formatters and linters.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22
  - clang-22
  - buildifier=8.5.1
  - ruff=0.16.9
  - mypy=2.3.0
  - shellcheck=0.11.0
