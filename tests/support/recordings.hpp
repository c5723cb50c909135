#pragma once

#include <array>
#include <map>
#include "support/closed_loop.hpp"
#include "support/scratch.hpp"

namespace antiphase::test {

/// Noise control on the public rigs and noises.
class AncRecordings : public WithRealData {
 protected:
  static StudyResult run_on(const std::string& rig, const std::string& noise,
                            const std::vector<std::string>& more = {}) {
    const std::map<std::string, std::array<std::string, 3>> rigs{
        {"paper_4x4x4",
         {"Path_generation.mat:Primary_path_matrix", "Path_generation.mat:Secondary_path_matrix",
          "16000"}},
        {"rig_1x4x4", {"P{mic}.mat", "S{source}{mic}.mat", "16000"}},
        {"duct", {"Pz1.mat", "Sz.mat", "16000"}},
        {"room_1x10x10", {"Primary_path_DSP.mat", "Secondary_path_{source}.mat", "4000"}}};
    const auto& [primary, secondary, rate] = rigs.at(rig);
    const std::string folder = data("paths/" + rig + "/");
    std::vector<std::string> settings{"reference=" + data("noise/" + noise + ".wav"),
                                      "primary=" + folder + primary,
                                      "secondary=" + folder + secondary, "rate=" + rate};
    settings.insert(settings.end(), more.begin(), more.end());
    return run_settings("anc", settings);
  }
};

}  // namespace antiphase::test
