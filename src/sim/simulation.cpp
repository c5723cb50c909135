#include "antiphase/sim/simulation.hpp"

#include <algorithm>

#include "antiphase/core/stopwatch.hpp"
#include "antiphase/kernel/denormals.hpp"

namespace antiphase {

Simulation::Simulation(const Setup& setup, const std::vector<Run>& runs)
    : setup_(setup),
      layout_(MeterLayout::of(setup.scene, setup.score_from)),
      chunks_(runs.size()),
      tracks_(runs.size()) {
  const double level = setup.filter.levels.disturbance;
  const double typical = level * level * static_cast<double>(layout_.mics);
  std::vector<double> steps;
  for (size_t run = 0; run < runs.size(); ++run) {
    steps.push_back(runs[run].step);
    streams_.push_back(setup.scene.open(runs[run].trial));
    tracks_[run].watch = {.loudest_frame = typical, .loudest_mean = typical};
  }
  const Stopwatch stopwatch;
  engine_ = make_engine(setup.filter, setup.scene, steps, setup.backend);
  seconds_ = stopwatch.seconds();
}

bool Simulation::done() const {
  return position_ == layout_.frames || std::ranges::all_of(tracks_, &Track::diverged);
}

void Simulation::advance() {
  const kernel::FlushDenormals flush;
  const Index count = std::min(round_up(4096, setup_.filter.block), layout_.frames - position_);
  for (size_t run = 0; run < chunks_.size(); ++run) chunks_[run] = streams_[run](count);
  const Stopwatch stopwatch;
  std::vector<Response> responses = engine_->process(chunks_);
  seconds_ += stopwatch.seconds();
  for (size_t run = 0; run < chunks_.size(); ++run) {
    Track& track = tracks_[run];
    track.response = std::move(responses[run]);
    track.sound = track.diverged
                      ? 0
                      : track.watch.sound_frames(chunks_[run].disturbance, track.response.error);
    track.diverged = track.sound < count;
    track.meter.add(layout_, chunks_[run], track.response, track.sound);
  }
  position_ += count;
}

}  // namespace antiphase
