#include "kernel/rls.hpp"

namespace antiphase::kernel {

template <class T>
Index Rls<T>::feed(const T* reference, Index /*count*/) {
  const std::span<double> x = solver_.regressor();
  std::shift_right(x.begin(), x.end(), options_.references);
  std::copy_n(reference, options_.references, x.begin());
  return 1;
}

template <class T>
FirMatrix Rls<T>::weights() const {
  FirMatrix weights(options_.outputs, options_.references, options_.taps);
  for (Index m = 0; m < weights.outputs; ++m) {
    for (Index i = 0; i < weights.inputs * weights.taps; ++i)
      weights(m, i % weights.inputs, i / weights.inputs) = solver_.weight(m, i);
  }
  return weights;
}

template <class T>
void Rls<T>::set_weights(const FirMatrix& weights) {
  for (Index m = 0; m < weights.outputs; ++m) {
    for (Index i = 0; i < weights.inputs * weights.taps; ++i)
      solver_.weight(m, i) = weights(m, i % weights.inputs, i / weights.inputs);
  }
}

template class Rls<float>;
template class Rls<double>;

}  // namespace antiphase::kernel
