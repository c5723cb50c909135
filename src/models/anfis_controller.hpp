#pragma once

#include "antiphase/models/fir.hpp"
#include "antiphase/models/model_type.hpp"
#include "models/anfis.hpp"
#include "models/hybrid_learning.hpp"

namespace antiphase {

/// An ANFIS on a few lags, and where it stands to an FIR filter over all taps.
/// A grid of rules over every tap would have 2ᴺ of them.
class AnfisController : public Controller, public StateInTensors {
 public:
  enum class Layout : std::uint8_t {
    kParallel,  ///< FIR(x) + ANFIS(x)
    kBefore,    ///< FIR(ANFIS(x)), one system for each reference
    kAfter,     ///< ANFIS(FIR(x)), one system for each source
    kPure       ///< ANFIS(x)
  };

  struct Settings {
    Layout layout = Layout::kParallel;
    std::vector<Index> lags{0, 1};
    /// Its inputs are ordered by channel, then by lag.
    AnfisShape shape;
    std::optional<double> premise_step;
    HybridOptions hybrid;

    bool cascaded() const { return layout == Layout::kBefore || layout == Layout::kAfter; }
  };

  AnfisController(const Settings& settings, const ModelContext& context);

  torch::Tensor forward(const torch::Tensor& window) override;
  Index history() const override;
  torch::Tensor taps() const override { return fir_ ? fir_->taps() : torch::Tensor(); }
  /// The consequents and the taps. A penalty on the premises would only drag them to zero.
  torch::Tensor weights() const override;
  std::vector<ParameterGroup> groups() const override;
  std::vector<FuzzySystem> fuzzy_systems(Index run) const override;
  bool learns_offline() const override { return !cascaded(); }
  void learn_offline(const torch::Tensor& reference, const torch::Tensor& target,
                     Index epochs) override;

  const Settings& settings() const { return settings_; }
  const torch::Tensor& input_scale() const { return input_scale_; }
  const torch::Tensor& output_scale() const { return output_scale_; }

 private:
  bool cascaded() const { return settings_.cascaded(); }
  /// [run, longest lag + T, channel] to the ANFIS's scaled inputs, [run, system, T, input].
  torch::Tensor lagged(const torch::Tensor& window) const;
  /// The ANFIS over a window, in the signals' units, as [run, T, channel].
  torch::Tensor fuzzy(const torch::Tensor& window);

  Settings settings_;
  Index longest_lag_;
  // The ANFIS works on signals of unit power. These turn them back, for each channel.

  torch::Tensor input_scale_, output_scale_;
  std::shared_ptr<Anfis> anfis_;
  std::shared_ptr<Fir> fir_;
};

}  // namespace antiphase
