#pragma once

#include <functional>
#include <optional>

#include "core/source.hpp"
#include "plant/route.hpp"

namespace antiphase {

/// A stretch of what the world supplies.
struct Chunk {
  Signal reference;
  /// What the microphones would hear with control off.
  Signal disturbance;
  /// The part of that which should survive. It has no channels if it is unknown.
  Signal clean;

  Chunk slice(Index start, Index count) const;
  void append(const Chunk& more);
};

using ChunkStream = std::function<Chunk(Index count)>;
using SceneOpener = std::function<ChunkStream(Index trial)>;

/// The simulated world: its signals, and the true path from the sources to the microphones.
struct Scene {
  double rate = 0;
  Index frames = 0;
  Index references = 0;
  bool has_clean = false;
  /// Whether trials differ, as they do with generated signals.
  bool random = false;
  /// S as [mic, source, tap].
  FirMatrix secondary;
  SceneOpener open;
  /// S from the frame `change_at` on.
  std::optional<FirMatrix> later_secondary = {};
  Index change_at = 0;
  /// What happens to the outputs before those paths, in order.
  std::vector<Component<EffectType>> loudspeaker = {};
  /// What the outputs add to the references, one frame later.
  std::vector<Route> returns = {};

  Index mics() const { return secondary.outputs; }
  Route to_microphones() const { return {secondary, later_secondary, change_at, loudspeaker}; }
  /// The length of the longest path that the outputs take.
  Index path_taps() const;
  /// Names everything that its plant has beside `secondary`, for an implementation to accept or
  /// decline. A new field that changes the plant must be named here.
  std::vector<std::string> features() const;
  /// Whether its plant is just `secondary`, and the same scene with such a plant.
  bool is_plain() const { return features().empty(); }
  Scene plain() const;
  /// Whether e = d − y.
  bool is_direct() const { return is_plain() && secondary.is_identity(); }
};

/// Streams the reference, and its sound through `primary` as the disturbance.
/// That sound is x + Σᵢ cᵢ·x^(i+2), with the coefficients of `distortion`.
SceneOpener through_primary_path(const Source& reference, const FirMatrix& primary,
                                 const std::vector<double>& distortion = {});

/// Streams recordings side by side. `clean` may have no channels.
SceneOpener side_by_side(const Source& reference, const Source& disturbance,
                         const Source& clean = {});

struct Excerpt {
  Scene scene;
  /// Its first frame in the whole.
  Index start;
};

/// Up to `frames` frames around the frame `centre`, of the first `trials` trials, held in memory.
Excerpt excerpt(const Scene& scene, Index centre, Index frames, Index trials);

}  // namespace antiphase
