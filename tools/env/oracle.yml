# TensorFlow: the oracle of the conformance tests and the peer of the benchmarks.
# It needs other versions of protobuf and gRPC than we do, so it lives apart.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - tensorflow-cpu=2.19.1
  - keras=3.15.1
  - numpy=2.5
  - pytest=9.1
  # The two ends of the tunnels that the docs show.
  - openssh=10
  - asyncssh=2
