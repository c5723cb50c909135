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
  train(runs);
  seconds_ = stopwatch.seconds();
}

void Simulation::train(const std::vector<Run>& runs) {
  const Training& training = setup_.training;
  if (training.epochs > 0) {
    std::vector<Chunk> stretches(runs.size());
    for (size_t run = 0; run < runs.size(); ++run)
      stretches[run] = setup_.scene.open(runs[run].trial)(training.frames);
    engine_->learn_offline(stretches, training.epochs);
  }
  if (training.freeze) engine_->freeze();
}

std::span<const Chunk> Simulation::read(Index count) {
  const Index ahead = engine_->look_ahead();
  if (ahead == 0) {
    for (size_t run = 0; run < chunks_.size(); ++run) chunks_[run] = streams_[run](count);
    return chunks_;
  }
  const bool first = extended_.empty();
  extended_.resize(chunks_.size());
  for (size_t run = 0; run < chunks_.size(); ++run) {
    Chunk& extended = extended_[run];
    extended = first ? streams_[run](ahead) : extended.slice(chunks_[run].reference.frames, ahead);
    extended.append(streams_[run](count));
    chunks_[run] = extended.slice(0, count);
  }
  return extended_;
}

bool Simulation::done() const {
  return position_ == layout_.frames || std::ranges::all_of(tracks_, &Track::diverged);
}

void Simulation::advance() {
  const kernel::FlushDenormals flush;
  const Index count = std::min(round_up(4096, engine_->granule()), layout_.frames - position_);
  const std::span<const Chunk> input = read(count);
  const Stopwatch stopwatch;
  std::vector<Response> responses = engine_->process(input);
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
