#include "antiphase/sim/plant.hpp"
#include "antiphase/sim/sizing.hpp"
#include "antiphase/sim/torch_engine.hpp"

namespace antiphase {
namespace {

class AutogradEngine final : public TorchEngine {
 public:
  AutogradEngine(const FilterSpec& spec, const Scene& scene, std::span<const double> steps,
                 const Backend& backend)
      : TorchEngine(spec, steps, backend),
        block_(spec.block),
        feed_length_(feed_length(spec)),
        plant_(scene.secondary, std::ssize(steps), tensors()) {}

  Index granule() const override { return block_; }

  std::vector<Response> process(std::span<const Chunk> chunks) override {
    plant_.feed(stacked(chunks, &Chunk::disturbance));
    for (const torch::Tensor& reference :
         stacked(chunks, &Chunk::reference).split(feed_length_, 1)) {
      filter().feed(reference);
      // Weights that never change can be held for the whole stretch.
      const Index block = filter().frozen() ? feed_length_ : block_;
      for (Index left = reference.size(1); left > 0; left -= block) {
        filter().adapt(plant_.respond(filter().process(std::min(block, left))));
      }
    }
    return responses(plant_.errors(), plant_.outputs());
  }

 private:
  Index block_, feed_length_;
  Plant plant_;
};

}  // namespace

std::unique_ptr<Engine> make_autograd_engine(const FilterSpec& filter, const Scene& scene,
                                             std::span<const double> steps,
                                             const Backend& backend) {
  if (filter.model.type->in_subbands) return make_subband_engine(filter, steps, backend);
  return std::make_unique<AutogradEngine>(filter, scene, steps, backend);
}

}  // namespace antiphase
