#pragma once

#include <optional>
#include <span>

#include "antiphase/core/fuzzy.hpp"
#include "antiphase/core/snapshot.hpp"
#include "plant/scene.hpp"

namespace antiphase {

/// The frames of a chunk, before they are rounded up to whole blocks. Checkpoints lie between
/// chunks.
inline constexpr Index kChunkFrames = 4096;

/// What the closed loop did over a chunk.
struct Response {
  /// e = d − S∗y
  Signal error;
  /// y
  Signal output;
  /// e after any suppressor of residual echo. It has no channels if there is none.
  Signal cleaned = {};
};

/// The latest x, y and e of one run. With the weights they are all that a textbook loop would hold,
/// so they bring a plant or a kernel back to where it was, on any machine and in any later version.
struct RecentSignals {
  Signal references, outputs, errors;
};

/// What one run has learnt.
struct LearntModel {
  /// The linear taps as [source, reference, tap]. Empty if the model has none.
  FirMatrix weights;
  std::vector<FuzzySystem> fuzzy_systems = {};
  /// Where a later run can start from, if the taps are not the whole model.
  NamedArrays parameters = {};
  /// Ŝ, if it is being learnt.
  FirMatrix estimate = {};
  /// If an echo was followed: rows of a time in seconds, its delay in ms, and its drift in ppm.
  Signal echo_timing = {};
};

/// Some frames of a signal for each run. Those of run r start at `data + r·run_stride`, as
/// [time, channel].
struct Frames {
  double* data;
  Index count;
  Index run_stride = 0;
};

/// One way of running an adaptive filter: a hand-written kernel, generated code or eager autograd.
/// It turns references x into outputs y, and learns from errors e. It never sees the disturbance.
///
/// The loop calls `feed`, and then `process` and `adapt` in turn until the frames that it took are
/// used up. Looking ahead in `feed` only saves time: no output depends on a later frame.
class Processor {
 public:
  /// How the loop must call it.
  struct Pace {
    /// The frames in each chunk but the last: whole blocks.
    Index chunk;
    /// The frames in each call of `process` and `adapt`, but for the last of a run.
    Index stride = 1;
    /// How many runs it holds side by side. If this is empty it holds one, and a batch has several
    /// such processors.
    std::optional<Index> runs = std::nullopt;
    /// How many of the recent signals it needs.
    Index memory = 0;
    /// Its latency: `run_whole` needs this many frames past the end of a chunk.
    Index look_ahead = 0;
    /// A resumed run rounds as an unbroken one only at every so many chunks, where it is settled.
    Index chunks_between_saves = 1;
  };

  virtual ~Processor() = default;
  virtual Pace pace() const = 0;

  /// Returns how many of the frames it took. They stay in place until they are processed.
  virtual Index feed(const Frames& /*references*/) { lacks("feed"); }
  virtual void process(const Frames& /*outputs*/) { lacks("process"); }
  virtual void adapt(const Frames& /*errors*/) { lacks("adapt"); }
  /// Ends a chunk, and takes the step of any incomplete block.
  virtual void finish() {}
  /// For a stride above one, where each reference depends on the output before it: the output for
  /// one more frame. The loop feeds and processes the block once it is whole.
  virtual void preview(const Frames& /*reference*/, const Frames& /*output*/) { lacks("preview"); }

  /// An optional fast path that runs a whole chunk of each run, plant included. Empty if the loop
  /// must do it. A processor that always takes this path needs none of the calls above.
  virtual std::vector<Response> run_whole(std::span<const Chunk> /*chunks*/,
                                          std::span<const RecentSignals> /*recent*/) {
    return {};
  }

  virtual LearntModel model(Index run) const = 0;
  /// Whether the model has a way of its own to fit a training stretch, one for each run.
  virtual bool learns_offline() const { return false; }
  virtual void learn_offline(std::span<const Chunk> /*stretches*/, Index /*epochs*/) {}

  /// Call these between chunks. A snapshot with no history goes on as if after silence.
  virtual Snapshot save() const = 0;
  virtual void load(const Snapshot& snapshot, std::span<const RecentSignals> recent) = 0;
  /// Drops any state that `save` leaves out, as loading would.
  virtual void settle(std::span<const RecentSignals> /*recent*/) {}
  /// Replaces Ŝ and its uncertainty, from the next `load` or `settle` on.
  virtual void set_estimate(const FirMatrix& /*estimate*/, double /*uncertainty*/) {
    lacks("set_estimate");
  }

 private:
  [[noreturn]] static void lacks(const std::string& call) {
    throw std::logic_error("This processor has no " + call + ".");
  }
};

using Processors = std::vector<std::unique_ptr<Processor>>;

}  // namespace antiphase
