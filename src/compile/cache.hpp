#pragma once

#include <string>

namespace antiphase::compile {

/// Compiles C source for this machine, or finds it in the cache, and loads it for the rest of the
/// process. Returns the handle for `dlsym`. Throws `Unsupported` if there is no compiler, or if it
/// fails.
///
/// The cache is the folder `steps` in $ANTIPHASE_CACHE, or else in ~/.cache/antiphase. Entries are
/// keyed by the source, the flags, the compiler and the CPU, and are replaced atomically, so that
/// processes and machines can share it. If someone else could write there, it is not used.
void* load_compiled(const std::string& source);

}  // namespace antiphase::compile
