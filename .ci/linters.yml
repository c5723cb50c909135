# The linters of scripts/lint. Kept apart so that users never download them.
name: antiphase-linters
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1
  - clang=22.1
  - compiler-rt=22.1
  - shellcheck=0.11
  - ruff=0.16
  - mypy=2.3
  - py-rattler
  - numpy
