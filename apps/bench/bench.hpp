#pragma once

#include <functional>
#include <string>
#include <vector>

#include "antiphase/core/types.hpp"
#include "antiphase/sim/simulation.hpp"

namespace antiphase::bench {

/// Does some work, and returns the seconds that one sample of it took.
using Timed = std::function<double()>;

struct Entry {
  std::string name;
  Timed run;
};

/// How many times as fast `ours` is as `theirs`, and the least that it should be (0 for no target).
struct Ratio {
  std::string ours, theirs;
  double target = 0;
};

struct Suite {
  std::vector<Entry> entries;
  std::vector<Ratio> ratios;
};

struct Shape {
  Index references, sources, mics, taps, path_taps;
};

/// Seconds a sample of the textbook McFxLMS loop, with plant.
double time_textbook_loop(const Shape& shape, Index samples);
/// Seconds a sample of the least that eager autograd can do: addmv, dot, backward and SGD::step.
double time_autograd_floor(const Shape& shape, Index samples);

/// McFxLMS on white noise and random paths, in memory.
Setup white_noise_setup(const Shape& shape, Index samples);

/// The closed loop with its plant, as `adapt_seconds` counts it, for each sample of each run.
double time_closed_loop(const Setup& setup, Index runs = 1);

void add_noise_control(Suite& suite);
void add_gpu(Suite& suite);
void add_components(Suite& suite);
void add_sweeps(Suite& suite);

}  // namespace antiphase::bench
