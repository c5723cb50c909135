#include "loop/closed_loop.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace antiphase {
namespace {

constexpr std::array kRecentSignals{std::pair{"reference", &RecentSignals::references},
                                    std::pair{"output", &RecentSignals::outputs},
                                    std::pair{"error", &RecentSignals::errors}};

/// One signal of several runs, as [run, time, channel].
struct Batch {
  Batch(Index runs, Index frames, Index channels) : all(runs * frames, channels), frames(frames) {}
  Batch(std::span<const Chunk> chunks, Signal Chunk::* signal)
      : frames((chunks[0].*signal).frames) {
    for (const Chunk& chunk : chunks) all.append(chunk.*signal);
  }

  double* at(Index run, Index time) { return all.row(run * frames + time); }
  Frames part(Index time, Index count) { return {all.row(time), count, frames * all.channels}; }
  Signal take(Index run) {
    return all.frames == frames ? std::move(all) : all.slice(run * frames, frames);
  }

  Signal all;
  Index frames;
};

void run_open_loop(Processor& processor, Index stride, std::span<Plant> plants, Batch& x, Batch& y,
                   Batch& e) {
  for (Index time = 0; time < x.frames;) {
    for (const Index end = time + processor.feed(x.part(time, x.frames - time)); time < end;) {
      const Index count = std::min(stride, end - time);
      processor.process(y.part(time, count));
      for (Index run = 0; run < std::ssize(plants); ++run)
        plants[run].respond(y.at(run, time), e.at(run, time), count);
      processor.adapt(e.part(time, count));
      time += count;
    }
  }
}

// A frame of the references is known only once the last output has played.
void run_with_feedback(Processor& processor, Index stride, std::span<Plant> plants, Batch& x,
                       Batch& y, Batch& e) {
  Batch again(std::ssize(plants), stride, y.all.channels);
  for (Index start = 0; start < x.frames; start += stride) {
    const Index count = std::min(stride, x.frames - start);
    for (Index time = start; time < start + count; ++time) {
      for (Index run = 0; run < std::ssize(plants); ++run) {
        const std::span<const double> returned = plants[run].returned();
        std::transform(returned.begin(), returned.end(), x.at(run, time), x.at(run, time),
                       std::plus());
      }
      if (stride > 1) {
        processor.preview(x.part(time, 1), y.part(time, 1));
      } else {
        processor.feed(x.part(time, 1));
        processor.process(y.part(time, 1));
      }
      for (Index run = 0; run < std::ssize(plants); ++run)
        plants[run].respond(y.at(run, time), e.at(run, time), 1);
    }
    if (stride > 1) {
      processor.feed(x.part(start, count));
      processor.process(again.part(0, count));
    }
    processor.adapt(e.part(start, count));
  }
}

}  // namespace

std::string recent_signal_name(Index run, std::string_view signal) {
  return fmt::format("loop.{}.{}", run, signal);
}

ClosedLoop::ClosedLoop(Processors processors, Scene scene, bool float64)
    : processors_(std::move(processors)),
      scene_(std::move(scene)),
      float64_(float64),
      pace_(processors_[0]->pace()),
      runs_each_(pace_.runs.value_or(1)) {
  for (size_t run = 0; run < processors_.size() * runs_each_; ++run)
    plants_.emplace_back(scene_, pace_.stride, float64_);
  const Index frames = std::max(pace_.memory, plants_[0].memory());
  recent_.assign(
      plants_.size(),
      {{frames, scene_.references}, {frames, scene_.secondary.inputs}, {frames, scene_.mics()}});
}

std::vector<Response> ClosedLoop::run_in_steps(size_t processor, std::span<const Chunk> chunks) {
  Batch x(chunks, &Chunk::reference), e(chunks, &Chunk::disturbance),
      y(runs_each_, x.frames, scene_.secondary.inputs);
  (scene_.returns.empty() ? run_open_loop : run_with_feedback)(
      *processors_[processor], pace_.stride, share_of(processor, plants_), x, y, e);
  processors_[processor]->finish();
  std::vector<Response> responses;
  for (Index run = 0; run < runs_each_; ++run) {
    share_of(processor, recent_)[run].references.push(x.take(run));
    responses.push_back({e.take(run), y.take(run)});
  }
  return responses;
}

std::vector<Response> ClosedLoop::run(std::span<const Chunk> chunks) {
  std::vector<Response> responses;
  for (size_t i = 0; i < processors_.size(); ++i) {
    const std::span recent = share_of(i, recent_);
    std::vector<Response> own = processors_[i]->run_whole(share_of(i, chunks), recent);
    // The references of a chunk with look-ahead run past its end, but such a processor needs none.
    for (size_t run = 0; run < own.size() && pace_.look_ahead == 0; ++run)
      recent[run].references.push(share_of(i, chunks)[run].reference);
    if (own.empty()) own = run_in_steps(i, share_of(i, chunks));
    for (size_t run = 0; run < own.size(); ++run) {
      recent[run].outputs.push(own[run].output);
      recent[run].errors.push(own[run].error);
      responses.push_back(std::move(own[run]));
    }
  }
  time_ += responses[0].error.frames;
  return responses;
}

void ClosedLoop::learn_offline(std::span<const Chunk> stretches, Index epochs) {
  for (size_t i = 0; i < processors_.size(); ++i)
    processors_[i]->learn_offline(share_of(i, stretches), epochs);
}

std::string ClosedLoop::prefix_of(size_t processor) const {
  return pace_.runs ? "" : fmt::format("{}.", processor);
}

Snapshot ClosedLoop::save() const {
  Snapshot all;
  for (size_t i = 0; i < processors_.size(); ++i) all.add(prefix_of(i), processors_[i]->save());
  for (Index run = 0; run < std::ssize(recent_); ++run) {
    for (const auto& [name, signal] : kRecentSignals)
      all.history[recent_signal_name(run, name)] = (recent_[run].*signal).array();
  }
  all.history["time"] = Array::scalar(time_);
  return all;
}

void ClosedLoop::load(const Snapshot& snapshot) {
  time_ = count_in(snapshot.history, "time");
  for (Index run = 0; run < std::ssize(recent_); ++run) {
    for (const auto& [name, member] : kRecentSignals) {
      Signal& signal = recent_[run].*member;
      std::ranges::fill(signal.values, 0);
      const auto saved = snapshot.history.find(recent_signal_name(run, name));
      if (saved == snapshot.history.end()) continue;
      Signal frames(std::ssize(saved->second.values) / signal.channels, signal.channels);
      frames.values = saved_values(saved->second, frames.values.size());
      signal.push(frames);
    }
    plants_[run] = Plant(scene_, pace_.stride, float64_);
    plants_[run].replay(recent_[run].outputs, time_);
  }
  for (size_t i = 0; i < processors_.size(); ++i)
    processors_[i]->load(snapshot.part(prefix_of(i)), share_of(i, recent_));
}

void ClosedLoop::settle() {
  for (size_t i = 0; i < processors_.size(); ++i) processors_[i]->settle(share_of(i, recent_));
}

}  // namespace antiphase
