# Everything that builds and runs the three programs.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - bazel=7.7.1
  - clang-22=22.1.0
  # For its standard library and binutils, and as the host compiler of nvcc.
  - gxx_linux-64=14
  - mold=2.40.4
  - pkg-config=0.29.2
  - python=3.12
  - libgrpc=1.78.1
  - libprotobuf=6.33.5
  - libabseil=20260107.1
  - qt6-main=6.12.0
  - libgl-devel=1.7
  - graphviz=14.1.2
  - eigen=5.0.1
  # The default build uses OpenMP; only this one runs on a session's own pool.
  - onednn=3.13.4=threadpool*
  # BLAS and LAPACK. The OpenMP build cannot be kept to the calling thread.
  - openblas=0.3.34=pthreads*
  # For its table of Sobol direction numbers.
  - libboost-headers=1.91.0
  - libhwy=1.4.0
  - leveldb=1.23
  - libcrc32c=1.1.2
  - libsqlite=3
  - cli11=2.7.2
  - nlohmann_json=3.12
  - re2=2025.11.05
  - libjpeg-turbo=3
  - libpng=1.6
  - zlib=1.3
  - libzip=1.12
  - gtest=1.17
  - gmock=1.17
  - benchmark=1.9.5
