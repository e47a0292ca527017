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
      # The last releases that export Hugging Face's models from TensorFlow.
      - transformers==4.49.0
      - tf-keras==2.19.0
