#include "report/exports.hpp"

#include <fmt/format.h>

#include "io/fis.hpp"
#include "io/mat.hpp"
#include "io/npy.hpp"
#include "models/torch_file.hpp"
#include "setup/training_choice.hpp"

namespace antiphase::report {
namespace {

std::string c_header(const FirMatrix& weights, double rate, bool float64) {
  std::string text = fmt::format(
      "/* FIR weights from Antiphase: y[k](n) is the sum of antiphase_weights[k][j][i] * x[j](n - "
      "i).\n"
      "   They model the noise, so that e = d - S * y: negate y to drive a loudspeaker. */\n"
      "#ifndef ANTIPHASE_WEIGHTS_H\n#define ANTIPHASE_WEIGHTS_H\n\n"
      "#define ANTIPHASE_SOURCES {}\n#define ANTIPHASE_REFERENCES {}\n#define ANTIPHASE_TAPS "
      "{}\n#define ANTIPHASE_RATE {}\n\n"
      "static const {} antiphase_weights[ANTIPHASE_SOURCES][ANTIPHASE_REFERENCES][ANTIPHASE_TAPS] "
      "= {{\n",
      weights.outputs, weights.inputs, weights.taps, rate, float64 ? "double" : "float");
  for (Index k = 0; k < weights.outputs; ++k) {
    text += "  {\n";
    for (Index j = 0; j < weights.inputs; ++j) {
      text += "    {";
      for (Index i = 0; i < weights.taps; ++i) {
        text += i % 4 == 0 ? "\n      " : " ";
        text += float64 ? fmt::format("{:.16e},", weights(k, j, i))
                        : fmt::format("{:.8e}f,", static_cast<float>(weights(k, j, i)));
      }
      text += "\n    },\n";
    }
    text += "  },\n";
  }
  return text + "};\n\n#endif\n";
}

// What the reader of a C header must know, since taps cannot hold it.
std::string caveats(const Case& one) {
  std::string text;
  if (!one.inputs->offsets.empty())
    text += "/* Take the offsets that summary.json lists out of the signals first. */\n";
  if (one.corrected_drift != 0)
    text += "/* Resample x by the drift_ppm of summary.json first: taps cannot hold a drift. */\n";
  return text;
}

}  // namespace

NamedArrays model_arrays(const Case& one, const Detail& detail) {
  NamedArrays arrays = detail.parameters;
  if (!arrays.empty())
    arrays.merge(
        SavedConditions{one.setup->filter.taps, one.reference_shift, !one.keeps_offsets}.arrays());
  if (!detail.weights.values.empty()) {
    for (double& value : (arrays["weights"] = detail.weights.array()).values)
      value = one.setup->backend.float64 ? value : static_cast<float>(value);
  }
  if (!arrays.empty()) arrays["rate"] = {{}, {one.setup->scene.rate}};
  return arrays;
}

void export_model(const Case& one, const Detail& detail, const ResultFolder& folder) {
  const bool float64 = one.setup->backend.float64;
  const double rate = one.setup->scene.rate;
  if (!detail.estimate.values.empty())
    io::write_mat(folder.stage("online-estimate.mat"), "paths", {detail.estimate.array(), rate});
  const NamedArrays arrays = model_arrays(one, detail);
  if (const FirMatrix& weights = detail.weights; !weights.values.empty()) {
    const Array& array = arrays.at("weights");
    io::write_file(folder.stage("weights.npy"), io::format_npy(array, float64));
    io::write_mat(folder.stage("weights.mat"), "weights", {array, rate});
    // The taps of any other model are only a part of it.
    if (detail.parameters.empty())
      io::write_file(folder.stage("weights.h"), caveats(one) + c_header(weights, rate, float64));
  }
  if (arrays.empty()) return;
  io::write_file(folder.stage("weights.pt"), format_torch_file(arrays, float64));
  if (!detail.fuzzy_systems.empty() && detail.fuzzy_systems[0].stands_alone) {
    io::write_file(folder.stage("model.fis"), io::format_fis(detail.fuzzy_systems[0]));
  }
}

}  // namespace antiphase::report
