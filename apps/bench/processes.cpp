#include <fmt/format.h>
#include <unistd.h>
#include <cstdlib>
#include "bench.hpp"
#include "core/stopwatch.hpp"
#include "io/file.hpp"
#include "io/npy.hpp"

namespace antiphase::bench {

std::string scratch(const std::string& name) {
  static const struct Folder {
    std::string path = (std::filesystem::temp_directory_path() / "antiphase-bench-XXXXXX").string();
    Folder() {
      if (mkdtemp(path.data()) == nullptr) throw std::runtime_error("Cannot make " + path);
    }
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  } folder;
  return folder.path + "/" + name;
}

Process run_process(const std::string& line) {
  io::write_file(
      scratch("line.sh"),
      fmt::format("cd '{}' && PATH='{}':$PATH && {} >output.txt 2>&1 && echo >>output.txt\n",
                  scratch(""), ANTIPHASE_BIN_DIR, line));
  const Stopwatch stopwatch;
  // NOLINTNEXTLINE(bugprone-command-processor): it times commands as a user types them
  const int status = std::system(fmt::format("sh '{}'", scratch("line.sh")).c_str());
  const Process process{stopwatch.seconds(), io::read_file(scratch("output.txt"))};
  if (status != 0) throw std::runtime_error(line + " failed:\n" + process.output);
  return process;
}

PythonPeer python_peers(const std::string& script) {
  const char* python = std::getenv("ANTIPHASE_PEERS_PYTHON");
  if (python == nullptr) return {};
  return [python, script](const std::string& function, const NamedArrays& arrays) {
    for (const auto& [name, array] : arrays)
      io::write_file(scratch(name + ".npy"), io::format_npy(array, true));
    const Process process = run_process(fmt::format(
        "OMP_NUM_THREADS=1 XLA_FLAGS=--xla_cpu_multi_thread_eigen=false '{}' '{}/{}.py' {}", python,
        ANTIPHASE_PEERS_DIR, script, function));
    return Measurement{std::stod(process.output),
                       io::parse_npy("result", io::read_file(scratch("result.npy"))).values};
  };
}

NamedArrays arrays_of(const Problem& problem) {
  const Chunk signals = problem.signals();
  const FilterSpec& filter = problem.setup.filter;
  return {
      {"x", signals.reference.array()},
      {"d", signals.disturbance.array()},
      {"path", filter.estimate.array()},
      {"settings",
       {{3}, {static_cast<double>(filter.taps), static_cast<double>(filter.block), problem.step}}}};
}

Solver python_solver(const std::string& function) {
  return
      [function](const Problem& problem) { return python_peers()(function, arrays_of(problem)); };
}

}  // namespace antiphase::bench
