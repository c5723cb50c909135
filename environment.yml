# Everything that building, testing and running needs. scripts/setup installs it.
name: antiphase
channels:
  - conda-forge
dependencies:
  - libtorch=2.14.1=cpu*
  - c-compiler=2.0
  - cxx-compiler=2.0
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - fmt=12.1
  - gtest=1.18
  - benchmark=1.9
  - libsndfile=1.2
  - mpg123=1
  - libhwy=1.4
  - libmatio=1.5
  - soxr=0.1.3
  - cli11=2.7
  - tomlplusplus=3.3
  - nlohmann_json=3.12
