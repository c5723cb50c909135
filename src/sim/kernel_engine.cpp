#include "antiphase/adapt/kernel_adapter.hpp"
#include "antiphase/kernel/convolver.hpp"
#include "antiphase/sim/engine.hpp"

namespace antiphase {
namespace {

template <class T>
class KernelLoop {
 public:
  KernelLoop(const FilterSpec& spec, const Scene& scene, double step)
      : filter_(make_kernel_filter<T>(spec, step)),
        plant_(scene.secondary),
        sources_(spec.sources()) {}

  Response process(const Chunk& chunk) {
    const Signal& x = chunk.reference;
    const Signal& d = chunk.disturbance;
    reference_.assign(x.values.begin(), x.values.end());
    output_.resize(x.frames * sources_);
    error_.resize(d.values.size());
    for (Index n = 0; n < x.frames;) {
      for (Index fed = filter_->feed(&reference_[n * x.channels], x.frames - n); fed > 0;
           --fed, ++n) {
        T* y = &output_[n * sources_];
        T* e = &error_[n * d.channels];
        filter_->process(y);
        plant_.process(y, e);
        for (Index m = 0; m < d.channels; ++m) e[m] = static_cast<T>(d(n, m)) - e[m];
        filter_->adapt(e);
      }
    }
    filter_->finish();
    Response response{Signal(d.frames, d.channels), Signal(d.frames, sources_)};
    std::ranges::copy(error_, response.error.row(0));
    std::ranges::copy(output_, response.output.row(0));
    return response;
  }

  const kernel::Filter<T>& filter() const { return *filter_; }

 private:
  std::unique_ptr<kernel::Filter<T>> filter_;
  kernel::LoopConvolver<T> plant_;
  Index sources_;
  std::vector<T> reference_, output_, error_;
};

template <class T>
class KernelEngine final : public Engine {
 public:
  KernelEngine(const FilterSpec& spec, const Scene& scene, std::span<const double> steps)
      : block_(spec.block) {
    for (const double step : steps)
      loops_.push_back(std::make_unique<KernelLoop<T>>(spec, scene, step));
  }

  Index granule() const override { return block_; }
  void freeze() override {}

  std::vector<Response> process(std::span<const Chunk> chunks) override {
    std::vector<Response> responses(loops_.size());
    for (size_t run = 0; run < loops_.size(); ++run)
      responses[run] = loops_[run]->process(chunks[run]);
    return responses;
  }

  FirMatrix weights(Index run) const override { return loops_[run]->filter().weights(); }

 private:
  Index block_;
  std::vector<std::unique_ptr<KernelLoop<T>>> loops_;
};

}  // namespace

std::unique_ptr<Engine> make_kernel_engine(const FilterSpec& filter, const Scene& scene,
                                           std::span<const double> steps, const Backend& backend) {
  if (backend.float64) return std::make_unique<KernelEngine<double>>(filter, scene, steps);
  return std::make_unique<KernelEngine<float>>(filter, scene, steps);
}

}  // namespace antiphase
