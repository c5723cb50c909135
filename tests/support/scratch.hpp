#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "io/audio.hpp"
#include "io/npy.hpp"

namespace antiphase::test {

/// A test with a folder of its own, which is also its working directory.
class WithFolder : public testing::Test {
 protected:
  WithFolder() {
    std::string name = (std::filesystem::temp_directory_path() / "antiphase-XXXXXX").string();
    folder_ = mkdtemp(name.data());
    current_path(folder_);
  }
  ~WithFolder() override {
    std::error_code ignored;
    current_path(before_, ignored);
    remove_all(folder_, ignored);
  }

  static std::string save(const std::string& name, std::string_view bytes) {
    io::write_file(name, bytes);
    return name;
  }
  static std::string save_npy(const std::string& name, const Array& array) {
    return save(name, io::format_npy(array, true));
  }
  static std::string save_npy(const std::string& name, const Signal& signal) {
    return save_npy(name, Array{{signal.frames, signal.channels}, signal.values});
  }
  static std::string save_npy(const std::string& name, const FirMatrix& paths) {
    return save_npy(name, Array{{paths.outputs, paths.inputs, paths.taps}, paths.values});
  }
  static std::string save_wav(const std::string& name, const Signal& signal, double rate) {
    io::WavWriter writer(name, signal.frames, signal.channels, rate);
    writer.write(signal);
    writer.close();
    return name;
  }

 private:
  io::Path before_ = std::filesystem::current_path();
  io::Path folder_;
};

inline Signal read_all(const Source& source) { return source.open(0)(source.frames); }

/// A test on public recordings, which are not part of the project. docs/development.md lists them.
class WithRealData : public WithFolder {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(data(""))) GTEST_SKIP() << "No recordings in " << data("");
  }
  static std::string data(const std::string& name) { return ANTIPHASE_DATA_DIR "/" + name; }
};

}  // namespace antiphase::test
