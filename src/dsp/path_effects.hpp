#pragma once

#include <optional>

#include "antiphase/core/types.hpp"

/// What can be done to impulse responses, and read off them.
namespace antiphase {

FirMatrix scaled(FirMatrix paths, double gain);

/// `paths` later by `frames`, which may be negative or a fraction. What would come before tap 0 is
/// lost.
FirMatrix delayed(const FirMatrix& paths, double frames);

/// Adds white noise to the taps of each path, with `share` times that path's norm.
FirMatrix perturbed(FirMatrix paths, double share, Index seed);

/// The outputs of `top`, then those of `bottom`. Either may have none.
FirMatrix stacked(const FirMatrix& top, const FirMatrix& bottom);

FirMatrix sum_of(const FirMatrix& a, const FirMatrix& b);

/// The impulse responses of B(z)/A(z), until they have fallen by 140 dB. There is one denominator
/// for each numerator, or one for all. Empty if one is unstable, or rings past the limit on taps.
std::optional<FirMatrix> impulse_responses(const FirMatrix& numerators,
                                           const FirMatrix& denominators);

/// The first tap at which a path reaches half of its peak.
Index arrival(const FirMatrix& paths, Index output, Index input);
/// The same for all the paths to one output together. Empty if they are silent.
std::optional<Index> arrival(const FirMatrix& paths, Index output);

/// 10·log₁₀(‖estimate − truth‖² / ‖truth‖²).
double misalignment_db(const FirMatrix& estimate, const FirMatrix& truth);

}  // namespace antiphase
