#pragma once

#include <functional>
#include <string>
#include <vector>

#include "antiphase/core/types.hpp"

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

void add_noise_control(Suite& suite);
void add_components(Suite& suite);
void add_sweeps(Suite& suite);

}  // namespace antiphase::bench
