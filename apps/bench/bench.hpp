#pragma once

#include <functional>
#include <string>
#include <vector>
#include "simulation/simulation.hpp"

namespace antiphase::bench {

/// Does some work, and returns the seconds that one sample of it took, or one of what its name
/// says.
using Timed = std::function<double()>;

struct Entry {
  std::string name;
  Timed run;
};

/// How many times as fast `ours` is as `theirs`, and the least that it should be (0 for no target).
struct Ratio {
  std::string ours, theirs;
  double target = 0;
  /// Says whether the two compute the same thing. It is called once both have run.
  std::function<std::string()> check = {};
};

struct Suite {
  std::vector<Entry> entries;
  std::vector<Ratio> ratios;

  /// Adds an entry unless it is there, and returns its name.
  std::string add(const std::string& name, Timed run);
};

struct Shape {
  Index references, sources, mics, taps, path_taps;

  std::string name() const;
};

/// A filter on signals in memory, with its step.
struct Problem {
  Setup setup;
  double step;

  Problem with_frames(Index frames) const;
  /// Replaces the optimizer, the loss or the model, or adds a regularizer.
  Problem with(const std::string& part, const std::string& spec) const;
  Chunk signals() const { return setup.scene.open(0)(setup.scene.frames); }
};

/// McFxLMS on white noise and random paths. With no `path_taps` it is an echo, which starts once
/// the filter is full.
Problem white_noise_problem(const Shape& shape, Index frames);

/// The seconds for each sample of each run, and the final weights.
struct Measurement {
  double seconds;
  std::vector<double> values;
};
using Solver = std::function<Measurement(const Problem&)>;

/// The closed loop with its plant, as `adapt_seconds` counts it.
Measurement run_ours(const Problem& problem, Index runs = 1);
Timed timed(const Problem& problem, Index runs = 1);

/// Times `solver` on the first `frames` of a problem, beside our entry for the whole, and compares
/// their weights.
void compare(Suite& suite, const std::string& ours, const Problem& problem,
             const std::string& theirs, const Solver& solver, Index frames, double target);

/// "differs by 1e-6", over the largest of `theirs`.
std::string difference(const std::vector<double>& ours, const std::vector<double>& theirs);

Measurement run_textbook_loop(const Problem& problem);

/// Seconds a sample of the least that eager autograd can do: addmv, dot, backward and SGD::step.
double time_autograd_floor(const Shape& shape, Index samples);

/// Runs one function of a script in this folder on these arrays. Null if there is no Python with
/// the peers.
using PythonPeer =
    std::function<Measurement(const std::string& function, const NamedArrays& arrays)>;
PythonPeer python_peers(const std::string& script = "peers");
/// A problem as those scripts load it.
NamedArrays arrays_of(const Problem& problem);
/// The same as a solver.
Solver python_solver(const std::string& function);

struct Process {
  double seconds;
  std::string output;
};
/// Runs a shell line in the scratch folder, with the built programs on the PATH.
Process run_process(const std::string& line);
/// The path of a file in that folder, which is removed at the end.
std::string scratch(const std::string& name);

void add_noise_control(Suite& suite);
void add_compiled_step(Suite& suite);
void add_cancellers(Suite& suite);
void add_components(Suite& suite);
void add_commands(Suite& suite);
void add_gpu(Suite& suite);

}  // namespace antiphase::bench
