#pragma once

#include "setup/case.hpp"

namespace antiphase {

/// Looks for a recorded echo, and fills in the case's notes and alignment. Lines the reference up
/// with the echo if the case asks for that, or else moves it as a saved model expects.
void line_up_reference(Case& prepared, Setup& setup);

}  // namespace antiphase
