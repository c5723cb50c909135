#include "compile/compiler.hpp"

#include <c10/util/Backtrace.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "antiphase/core/error.hpp"
#include "compile/graph.hpp"
#include "core/text.hpp"
#include "io/file.hpp"

namespace antiphase::compile {
namespace {

namespace fs = std::filesystem;

// There is no -ffast-math, because a NaN must reach the check for divergence. Only the sums that
// the source marks with `omp simd reduction` may be reordered. GCC would join a sine and a cosine
// into a call that it cannot vectorize.
constexpr std::array kFlags{"-std=gnu11",
                            "-O2",
                            "-funroll-loops",
                            "-march=native",
                            "-fopenmp-simd",
                            "-fno-math-errno",
                            "-fno-trapping-math",
                            "-ffp-contract=fast",
                            "-fno-builtin-sin",
                            "-fno-builtin-sinf",
                            "-fPIC",
                            "-shared",
                            "-pipe"};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path programs_beside_libtorch() {
  Dl_info library{};
  dladdr(reinterpret_cast<const void*>(&c10::get_backtrace), &library);
  return fs::path(library.dli_fname == nullptr ? "" : library.dli_fname).parent_path() / "../bin";
}

// A folder that only this user can enter, which is removed with all that it holds.
struct WorkFolder {
  WorkFolder() {
    std::error_code missing;
    path = fs::temp_directory_path(missing) / "antiphase-XXXXXX";
    if (missing || mkdtemp(path.data()) == nullptr)
      throw Unsupported("there is no temporary folder to compile it in");
  }
  WorkFolder(const WorkFolder&) = delete;
  ~WorkFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path;
};

// The program gets a process group of its own, so that Ctrl-C reaches only the run, which saves.
void run(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, log.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  if (posix_spawn(&child, arguments[0], &files, &attributes, arguments.data(), environ) == 0) {
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
}

}  // namespace

Compiler Compiler::find() {
  const std::string chosen = variable("ANTIPHASE_CC");
  std::vector<std::string> folders = split(variable("PATH"), ':');
  // A relative folder on the PATH would run whatever lies in the working directory.
  std::erase_if(folders, [](const std::string& folder) { return !folder.starts_with('/'); });
  folders.insert(folders.begin(), chosen.empty() ? programs_beside_libtorch().string() : "/");
  const std::vector<std::string> names =
      chosen.empty() ? std::vector<std::string>{"gcc", "cc", "clang"} : std::vector{chosen};
  for (const std::string& folder : folders) {
    for (const std::string& name : names) {
      const fs::path program = fs::path(folder) / name;
      if (access(program.c_str(), X_OK) == 0 && fs::is_regular_file(program)) return {program};
    }
  }
  throw Unsupported(chosen.empty() ? "this machine has no C compiler (install gcc or clang)"
                                   : "there is no C compiler where ANTIPHASE_CC points");
}

std::string Compiler::identity() const {
  return fmt::format("{} {} {}\n{}\n", fs::canonical(program).string(), fs::file_size(program),
                     fs::last_write_time(program).time_since_epoch().count(),
                     fmt::join(kFlags, " "));
}

std::string Compiler::build(const std::string& source) const {
  const WorkFolder folder;
  const std::string input = folder.path + "/step.c", output = folder.path + "/step.so",
                    log = folder.path + "/log";
  std::vector<std::string> words{program};
  words.insert(words.end(), kFlags.begin(), kFlags.end());
  words.insert(words.end(), {input, "-o", output, "-lm"});
  try {
    io::write_file(input, source);
    io::write_file(log, "no message\n");
    run(words, log);
    if (fs::exists(output)) return io::read_file(output);
    const std::string message = io::read_file(log);
    throw Unsupported(
        fmt::format("{} failed ({})", program.string(), message.substr(0, message.find('\n'))));
  } catch (const InputError&) {
    throw Unsupported("the temporary folder has no room to compile it in");
  }
}

}  // namespace antiphase::compile
