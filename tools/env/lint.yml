# Formatters and linters.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # The toolchain's version, because clang-tidy reads its precompiled headers.
  - clang-tools=22.1.0
  - libclang-cpp22.1=22.1.0
  - buildifier=8.5.1
  - ruff=0.16.9
  - mypy=2.3.0
  - shellcheck=0.11.0
