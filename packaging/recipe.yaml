# The conda package. From the checkout: rattler-build build --recipe packaging --channel conda-forge
package:
  name: antiphase
  version: 0.3.0

source:
  path: ..

build:
  script:
    - >-
      cmake -S . -B build-conda -G Ninja -DANTIPHASE_BUILD_TESTS=OFF -DCMAKE_CXX_COMPILER="$BUILD_PREFIX/bin/g++"
      -DCMAKE_PREFIX_PATH="$PREFIX" -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
    - cmake --build build-conda --parallel "$CPU_COUNT"
    - cmake --install build-conda

requirements:
  build:
    - cxx-compiler 2.0.*
    - cmake >=3.25
    - ninja
  host:
    - libtorch 2.14.* cpu*
    - fmt 12.1.*
    - libhwy 1.4.*
    - libsndfile 1.2.*
    - mpg123 1.*
    - libmatio 1.5.*
    - soxr 0.1.3.*
    - cli11 2.7.*
    - tomlplusplus 3.3.*
    - nlohmann_json 3.12.*
  run:
    - libgcc >=15
    - libstdcxx >=15
    # The compiled step calls it while the program runs.
    - c-compiler 2.0.*

tests:
  - script:
      - antiphase --version
      - antiphase anc --seconds 1
      - antiphase anc --seconds 0.1 --optimizer rmsprop --engine both
      - antiphase run optimizers --seconds 0.1

about:
  summary: Adaptive filtering by automatic differentiation, for active noise control and echo cancellation
