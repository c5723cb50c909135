// What any program on LibTorch pays before it starts.
#include <ATen/ops/zeros.h>

int main() try { return static_cast<int>(at::zeros({0}).numel()); } catch (...) {
  return 1;
}
