# What ./run builds against where there is no root. MPI is left out: it has to be the site's own.
name: wmpredict
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=14
  - sysroot_linux-64=2.28  # The oldest glibc that the result runs on.
  - cmake>=3.21
  - ninja
  - pkg-config
  - cli11
  - eigen
  - elfutils
  - fmt=12
  - gmock
  - gtest
  - liblzma-devel  # pkg-config wants it for elfutils.
  - nlohmann_json
  - yaml-cpp
  - zlib
