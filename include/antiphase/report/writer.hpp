#pragma once

#include <optional>

#include "antiphase/experiment/study.hpp"
#include "antiphase/io/audio.hpp"
#include "antiphase/report/folder.hpp"

namespace antiphase::report {

/// Writes the result files: the error as it streams, and the rest at the end.
class ResultWriter : public Observer {
 public:
  ResultWriter(const ResultFolder& folder, const Case& first);

  void begin_errors() override;
  void errors(const Signal& chunk) override;
  void finish(const Result& result);

 private:
  const ResultFolder& folder_;
  std::shared_ptr<const Inputs> inputs_;
  std::optional<io::WavWriter> audio_;
  std::optional<io::FileWriter> table_;
  Index frames_ = 0;
};

}  // namespace antiphase::report
