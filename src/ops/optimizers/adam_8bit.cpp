// Adam with its moments quantised to 8 bits in blocks (Dettmers et al. 2022), as bitsandbytes has it.
#include "ops/state.hpp"
#include "optimizer.hpp"

namespace meshplan::ops {
namespace {

constexpr double kMomentBlock = 256;  // values that share one FP32 scale

// Hugging Face's Trainer leaves the embedding's moments in FP32. It is nearly all of the parameters that are
// not a layer's matrices, or half of them where the output layer has weights of its own.
Bytes quantised_moments(const Job& job, ParameterGroup group) {
  const Bytes fp32 = element_size(Precision::kFp32);
  const Bytes quantised = Bytes(1) + fp32 / kMomentBlock;
  const double embedding = group.matrix || group.expert ? 0 : (job.model.tied_embeddings ? 1 : 0.5);
  return 2 * (fp32 * embedding + quantised * (1 - embedding));
}

void add_requantising(StateOperations& step, const Job& /*job*/, const Layout& layout,
                      const Parameters& trained) {
  if (!offloads_optimizer(layout))
    step.push_back({"quantise moments", StatePass{.requantised = shard_of(layout, trained)}});
}

}  // namespace

const OptimizerKind kAdam8Bit{.state = quantised_moments,
                              .host_state = quantised_moments,
                              .step_traffic = fused_step_traffic,
                              .add_operations = add_requantising};

// The step is priced as if its pages had stayed on the GPU.
const OptimizerKind kAdam8BitPaged{.state = [](const Job&, ParameterGroup) { return Bytes{}; },
                                   .host_state = quantised_moments,
                                   .step_traffic =
                                       [](const Job& job, ParameterGroup group) {
                                         return fused_step_traffic(job, group) +
                                                2 * quantised_moments(job, group);
                                       },
                                   .add_operations = add_requantising,
                                   .paged = true};

}  // namespace meshplan::ops
