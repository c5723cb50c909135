#pragma once

#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "io/input.hpp"
#include "support/expect.hpp"
#include "support/scratch.hpp"

namespace antiphase::test {

/// A test that runs the program as a user does.
class CommandTest : public WithFolder {
 protected:
  /// Runs a shell line in which `antiphase` is the built program, and returns its exit status.
  int shell(const std::string& line) {
    save("line.sh", fmt::format("PATH='{}':$PATH\n{}\n", ANTIPHASE_BIN_DIR, line));
    const int status = std::system("echo >printed.txt; bash line.sh >>printed.txt 2>&1");
    printed = io::read_file("printed.txt");
    return WEXITSTATUS(status);
  }
  int antiphase(const std::string& arguments) { return shell("antiphase " + arguments); }

  static nlohmann::json summary(const std::string& folder) {
    return nlohmann::json::parse(io::read_file(folder + "/summary.json"));
  }
  static Signal error_wav(const std::string& folder) {
    return read_all(io::open_signal(folder + "/error.wav").source);
  }

  std::string printed;
};

}  // namespace antiphase::test
