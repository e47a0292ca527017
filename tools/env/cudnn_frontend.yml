# NVIDIA's headers for cuDNN's graph API, which only the CUDA plug-in needs. They come in
# NVIDIA's wheel, of which nothing else is used.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - nvidia-cudnn-frontend==1.16.0
