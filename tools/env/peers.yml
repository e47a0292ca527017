# The runtimes that tools/bench races against, each as its makers build it.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - tensorflow-cpu==2.19.1
      - keras==3.15.1
      - openvino==2026.5.1
      - onnxruntime==1.32.0
      - tf2onnx==1.17.0
