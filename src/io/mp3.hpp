#pragma once

#include "core/source.hpp"
#include "io/file.hpp"

namespace antiphase::io {

/// Streams MPEG audio through libmpg123. libsndfile decodes with the same library, but it stops at
/// a length that it estimates from the first frame's bit rate. This counts the frames.
Source open_mp3(const Path& path);

}  // namespace antiphase::io
