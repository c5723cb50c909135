#include <fmt/ranges.h>
#include "antiphase/experiment/registry.hpp"
#include "bench.hpp"
#include "core/stopwatch.hpp"
#include "dsp/random.hpp"
#include "io/audio.hpp"
#include "io/input.hpp"
#include "io/mat.hpp"
#include "io/npy.hpp"
#include "signals/noise.hpp"

namespace antiphase::bench {
namespace {

void save_audio(const std::string& name, const Signal& signal, double rate) {
  io::WavWriter file(scratch(name), signal.frames, signal.channels, rate);
  file.write(signal);
  file.close();
}

void add_readers(Suite& suite) {
  const Signal signal = Random(1, 0, Purpose::kNoise).noise(250'000, 4, 0.1);
  std::string table = "a,b,c,d\n";
  for (Index t = 0; t < signal.frames; ++t)
    table += fmt::format("{:.7g}\n", fmt::join(signal.row(t), signal.row(t + 1), ","));
  io::write_file(scratch("signal.csv"), table);
  io::write_file(scratch("signal.npy"), io::format_npy(signal.array(), true));
  io::write_mat(scratch("signal.mat"), "signal", {signal.array(), 16000});
  save_audio("signal.wav", signal, 16000);
  for (const auto& [extension, peer] : {std::pair<std::string, std::string>{"csv", "numpy.loadtxt"},
                                        {"npy", "numpy.load"},
                                        {"mat", "scipy.io.loadmat"},
                                        {"wav", "soundfile.read"}}) {
    const auto open = [name = scratch("signal." + extension)] {
      return io::open_signal(name).source.open(0);
    };
    const auto ours = [open, frames = signal.frames] {
      const Stopwatch stopwatch;
      const Stream read = open();
      for (Index start = 0; start < frames; start += 4096) read(4096);
      return stopwatch.seconds() / static_cast<double>(frames);
    };
    const auto theirs = [function = "reader " + extension, x = signal.array()] {
      return python_peers()(function, {{"x", x}});
    };
    if (!python_peers()) continue;
    suite.ratios.push_back({suite.add("read 4 channels of " + extension, ours),
                            suite.add(peer, [=] { return theirs().seconds; }), 0, [=] {
                              return difference(open()(signal.frames).values, theirs().values);
                            }});
  }
}

}  // namespace

void add_commands(Suite& suite) {
  add_readers(suite);
  const auto noise = registry::find(noise_types(), "noise", "aircraft");
  const Signal recording =
      synthetic_noise(*noise.type, noise.options, 48000, 480000, 1).open(0)(480000);
  save_audio("noise.wav", recording, 48000);
  save_audio("far.wav", recording.slice(0, 160000), 16000);
  save_audio("mic.wav", recording.slice(-300, 160000), 16000);

  const auto command = [&](const std::string& name, const std::string& arguments) {
    return suite.add("process: " + name, [=] {
      return run_process("antiphase " + arguments + " --out result --overwrite").seconds;
    });
  };
  const std::string empty =
      suite.add("process: empty LibTorch", [] { return run_process("empty_libtorch").seconds; });
  suite.ratios.push_back(
      {command("anc, 10 s", "anc --reference noise.wav --rate 16000 --threads 1"), empty, 1 / 2.5});
  const std::string given = "anc --step 0.001 --threads 1 --seconds ";
  suite.ratios.push_back({command("anc with --step, 0.1 s", given + "0.1"), empty});
  suite.ratios.push_back({command("anc with --step, 300 s", given + "300"),
                          command("anc with --step, 30 s", given + "30"), 0.1});
  suite.ratios.push_back(
      {command("cancel, 10 s", "cancel --reference far.wav --mixture mic.wav --threads 1"), empty});
  suite.ratios.push_back({suite.add("process: identify, 2x4, 16 s",
                                    [] {
                                      return run_process(
                                                 "antiphase identify --input signal.wav:1,2 "
                                                 "--output signal.wav --out paths --overwrite")
                                          .seconds;
                                    }),
                          empty});
  suite.ratios.push_back({command("the echo paper, two cores", "cancel --trials 1975 --threads 2"),
                          suite.add("30 s", [] { return 30.0; }), 1});
}

}  // namespace antiphase::bench
