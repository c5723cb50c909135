#pragma once

#include <algorithm>
#include "simd/simd.hpp"

namespace antiphase::kernel {

/// Rows of the latest frames, oldest first, so that the last N frames of a row lie side by side.
template <class T>
class SlidingRows {
 public:
  /// Each row keeps `kept` values, and takes up to `most` more at once.
  SlidingRows(Index rows, Index kept, Index most)
      : kept_(kept),
        stride_(round_up(kept + std::max(kept, 2 * most), 2 * kMaxLanes) + kMaxLanes),
        end_(kept),
        values_(rows * stride_) {}

  Index stride() const { return stride_; }

  /// Makes room for `count` more values in each row, and returns those of the first row.
  T* extend(Index count) {
    if (end_ + count > stride_) {
      for (auto row = values_.begin(); row != values_.end(); row += stride_)
        std::copy_n(row + end_ - kept_, kept_, row);
      end_ = kept_;
    }
    end_ += count;
    return &values_[end_ - count];
  }

 private:
  Index kept_, stride_, end_;
  Buffer<T> values_;
};

/// Weights as rows that line up with such a window: [source][padding, then tap oldest
/// first][reference].
template <class T>
class WindowWeights {
 public:
  /// A row is a whole number of `lanes`.
  WindowWeights(Index sources, Index references, Index taps, Index lanes)
      : sources_(sources),
        references_(references),
        taps_(taps),
        width_(round_up(references * taps, lanes)),
        values_(sources * width_) {}

  Index width() const { return width_; }
  Index padding() const { return width_ - references_ * taps_; }
  T* row(Index source) { return &values_[source * width_]; }

  FirMatrix get() const {
    FirMatrix weights(sources_, references_, taps_);
    for (Index i = 0; i < std::ssize(weights.values); ++i) weights.values[i] = values_[place(i)];
    return weights;
  }

  void set(const FirMatrix& weights) {
    for (Index i = 0; i < std::ssize(weights.values); ++i)
      values_[place(i)] = static_cast<T>(weights.values[i]);
  }

 private:
  Index place(Index i) const {
    return (i / (taps_ * references_) + 1) * width_ - (i % taps_ + 1) * references_ +
           i / taps_ % references_;
  }

  Index sources_, references_, taps_, width_;
  Buffer<T> values_;
};

}  // namespace antiphase::kernel
