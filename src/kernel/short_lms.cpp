#include "kernel/short_lms.hpp"

namespace antiphase::kernel {

template <class T>
ShortLms<T>::ShortLms(const FxlmsOptions& options)
    : references_(options.references),
      outputs_(options.estimate.outputs),
      weights_(outputs_, references_, options.taps, ops_.lanes),
      samples_(1, weights_.width(), kMostFrames * references_),
      run_{nullptr,
           nullptr,
           weights_.width(),
           weights_.padding(),
           references_,
           outputs_,
           nullptr,
           nullptr,
           static_cast<T>(options.step),
           static_cast<T>(options.eps.value_or(-1)),
           static_cast<T>(leakage(options.step, options.l2, 1))},
      mixture_(outputs_),
      output_(outputs_) {}

template <class T>
Index ShortLms<T>::feed(const T* reference, Index count) {
  count = std::min(count, kMostFrames);
  T* samples = samples_.extend(count * references_);
  std::copy_n(reference, count * references_, samples);
  run_.window = samples + references_ - run_.width;
  return count;
}

template <class T>
void ShortLms<T>::cancel(T* error, T* output, Index count) {
  for (Index m = 0; m < outputs_; ++m) {
    run_.weights = weights_.row(m);
    run_.error = error + m;
    run_.output = output + m;
    ops_.run_lms(run_, count);
  }
  run_.window += count * references_;
}

template <class T>
void ShortLms<T>::process(T* output) {
  ops_.dots(output_.data(), weights_.row(0), run_.width, outputs_, run_.window, run_.width);
  std::ranges::copy(output_, output);
}

template <class T>
void ShortLms<T>::adapt(const T* error) {
  for (Index m = 0; m < outputs_; ++m) mixture_[m] = output_[m] + error[m];
  cancel(mixture_.data(), output_.data(), 1);
}

template class ShortLms<float>;
template class ShortLms<double>;

}  // namespace antiphase::kernel
