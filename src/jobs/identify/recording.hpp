#pragma once

#include "plant/scene.hpp"

namespace antiphase {

/// What loudspeakers played and what microphones heard meanwhile, as `identify` works on them.
struct Recording {
  Source played, heard;
  Index frames = 0;

  /// The played signal as the reference, and the heard one as the disturbance.
  Scene scene() const;
  /// What the microphones heard, less the sound of the played signal through `paths`.
  Recording residual(const FirMatrix& paths) const;
};

/// The mean and the variance of each channel.
struct Moments {
  std::vector<double> mean, variance;

  static Moments of(const Source& source, Index frames);
};

/// `source` with a constant taken from each channel.
Source less_offsets(Source source, const std::vector<double>& offsets);

/// `source` through a matrix of filters.
Source filtered(Source source, const FirMatrix& filters);

/// one + gain·other.
Source sum_of(Source one, const Source& other, double gain);

/// Calls `use` with each chunk of the recording and the number of its first frame.
void for_each_chunk(const Recording& recording, Index length,
                    const std::function<void(Chunk&, Index start)>& use);

}  // namespace antiphase
