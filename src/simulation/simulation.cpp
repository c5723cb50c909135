#include "simulation/simulation.hpp"

#include <algorithm>

#include <map>
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "dsp/denormals.hpp"

namespace antiphase {

Simulation::Simulation(const Setup& setup, std::vector<Run> runs)
    : setup_(setup),
      runs_(std::move(runs)),
      layout_(meter_layout(setup.scene, setup.score_from)),
      chunks_(runs_.size()),
      measured_(runs_.size()) {
  const double level = setup.filter.levels.disturbance;
  const double typical = level * level * static_cast<double>(layout_.mics);
  progress_.tracks.assign(
      runs_.size(), {.meter = {}, .watch = {.loudest_frame = typical, .loudest_mean = typical}});
  open_streams();
  const Stopwatch stopwatch;
  loop_ = make_loop(setup.task(), steps());
  progress_.seconds = stopwatch.seconds();
}

std::vector<double> Simulation::steps() const {
  std::vector<double> steps(runs_.size());
  std::ranges::transform(runs_, steps.begin(), &Run::step);
  return steps;
}

void Simulation::open_streams() {
  streams_.clear();
  extended_.clear();
  std::map<Index, Index> first_runs;
  for (const Run& run : runs_) {
    const auto [first, is_new] =
        first_runs.try_emplace(setup_.scene.random ? run.trial : 0, std::ssize(streams_));
    streams_.push_back({is_new ? setup_.scene.open(run.trial) : ChunkStream(), first->second});
  }
}

std::vector<Chunk> Simulation::next_chunks(Index count) {
  std::vector<Chunk> chunks(runs_.size());
  for (const bool own : {true, false}) {
    parallel_for(std::ssize(chunks), setup_.backend.threads, [&](Index run) {
      const auto& [stream, reader] = streams_[run];
      if (own == (reader == run)) chunks[run] = own ? stream(count) : chunks[reader];
    });
  }
  return chunks;
}

std::span<const Chunk> Simulation::read(Index count) {
  const Index ahead = loop_->pace().look_ahead;
  if (ahead == 0) return chunks_ = next_chunks(count);
  if (extended_.empty()) extended_ = next_chunks(ahead);
  const std::vector<Chunk> more = next_chunks(count);
  for (size_t run = 0; run < chunks_.size(); ++run) {
    Chunk& extended = extended_[run];
    extended = extended.slice(extended.reference.frames - ahead, ahead);
    extended.append(more[run]);
    chunks_[run] = extended.slice(0, count);
  }
  return extended_;
}

bool Simulation::done() const {
  return (!training() && progress_.position == layout_.frames) ||
         std::ranges::all_of(progress_.tracks, &Track::diverged);
}

double Simulation::fraction_done() const {
  const auto frames = [&](Index epochs, Index more) {
    return static_cast<double>(epochs) * static_cast<double>(setup_.training.frames) +
           static_cast<double>(more);
  };
  return done() ? 1
                : frames(progress_.epoch, progress_.position) /
                      frames(setup_.training.epochs, layout_.frames);
}

void Simulation::advance() {
  const kernel::FlushDenormals flush;
  const Training& plan = setup_.training;
  const bool offline = training() && loop_->learns_offline();
  const Index left = (training() ? plan.frames : layout_.frames) - progress_.position;
  const Index count = offline ? left : std::min(loop_->pace().chunk, left);
  const std::span<const Chunk> input = read(count);

  const Stopwatch stopwatch;
  if (offline) {
    loop_->learn_offline(input, plan.epochs);
  } else {
    responses_ = loop_->run(input);
  }
  progress_.position += count;
  if (count < left && can_save()) loop_->settle();
  progress_.seconds += stopwatch.seconds();

  if (!training()) {
    measure();
  } else if (count == left) {
    end_epochs(offline ? plan.epochs : 1);
  }
}

void Simulation::measure() {
  parallel_for(std::ssize(chunks_), setup_.backend.threads, [&](Index run) {
    Track& track = progress_.tracks[run];
    const Signal& disturbance = chunks_[run].disturbance;
    measured_[run] =
        track.diverged ? 0 : track.watch.sound_frames(disturbance, responses_[run].error);
    track.diverged = measured_[run] < disturbance.frames;
    track.meter.add(layout_, chunks_[run], responses_[run], measured_[run]);
  });
}

// The next pass keeps what was learnt, and starts from silence as the first did.
void Simulation::end_epochs(Index count) {
  Progress next = progress_;
  next.epoch += count;
  next.position = 0;
  Snapshot learnt = loop_->save();
  learnt.history.clear();
  resume(next, learnt);
}

void Simulation::resume(const Progress& progress, const Snapshot& snapshot) {
  const kernel::FlushDenormals flush;
  progress_ = progress;
  if (!training() && setup_.training.freeze && !setup_.filter.frozen) {
    // The state belongs to the engine that has learnt so far.
    Setup frozen = setup_;
    frozen.filter.frozen = true;
    frozen.backend.engine = implementation_for(setup_.task()).engine;
    loop_ = make_loop(frozen.task(), steps());
  }
  loop_->load(snapshot);
  // The streams are read again up to here, in the same chunks, so that they round the same.
  open_streams();
  for (Index skipped = 0; skipped < progress.position; skipped += loop_->pace().chunk)
    read(std::min(loop_->pace().chunk, progress.position - skipped));
}

}  // namespace antiphase
