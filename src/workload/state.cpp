#include "meshplan/workload/state.hpp"

#include <numeric>

namespace meshplan {
namespace {

constexpr Bytes kFp32Size = element_size(Precision::kFp32);

bool gathers_quantised(const Job& job) { return is_quantised(job.precision) && job.options.fp8_param_gather; }

// A stack that keeps its compute weights also keeps them quantised. If it gathers them in that form, the
// 16-bit ones are not needed; without sharding nothing is gathered.
Bytes quantised_copies(const Job& job, const Layout& layout, const Parameters& parameters) {
  if (job.stack.runtime.casts_weights) return {};
  const Bytes copies = element_size(job.precision) * quantised_layouts(job);
  const Bytes replaced = gathers_quantised(job) && layout.sharding != Sharding::kNone
                             ? element_size(unquantised(job.precision))
                             : Bytes{};
  return (copies - replaced) * parameters.quantised;
}

}  // namespace

StateSizes state_sizes(const Job& job) {
  const Bytes compute = element_size(unquantised(job.precision));
  const Bytes gradient = std::max(element_size(job.options.grad_precision), compute);
  const Bytes moment = element_size(job.options.optimizer_precision);
  if (job.stack.runtime.casts_weights || compute == kFp32Size) {
    return {kFp32Size, compute, kFp32Size, gradient, 2 * moment};
  }
  // A precision-aware optimizer keeps only the 16 bits that a BF16 weight lacks, and reads gradients as they
  // are. A quantised weight has no such bits to lend, and block-scaled recipes take the ordinary path, with
  // its FP32 gradients (Megatron's optimizer_config.py).
  const bool block_scaled = job.precision == Precision::kFp8Block || job.precision == Precision::kMxfp8;
  const bool precision_aware = moment < kFp32Size && !block_scaled;
  const Bytes master = precision_aware && !gathers_quantised(job) ? kFp32Size - compute : kFp32Size;
  const Bytes gradient_copy = gradient < kFp32Size && !precision_aware ? kFp32Size : Bytes{};
  return {compute, compute, gradient, gradient, master + 2 * moment, gradient_copy};
}

int quantised_layouts(const Job& job) {
  return job.forward_only || (job.precision == Precision::kFp8 && job.cluster.gpu.transposes_fp8) ? 1 : 2;
}

Bytes gathered_size(const Job& job, double parameters, double quantised_share) {
  // MXFP8 scales rows and columns apart, so its weights travel in 16 bits and are cast on arrival.
  const double share = gathers_quantised(job) && job.precision != Precision::kMxfp8 ? quantised_share : 0;
  return (element_size(job.precision) * share + element_size(unquantised(job.precision)) * (1 - share)) *
         parameters;
}

ShardTraffic shard_traffic(const Job& job, const Layout& layout) {
  const Runtime& runtime = job.stack.runtime;
  if (layout.sharding < Sharding::kZero2 || (layout.pp > 1 && runtime.pipeline_keeps_gathered)) return {};
  const bool zero3 = layout.sharding == Sharding::kZero3;
  // FSDP's ZeRO 2 gathers for each forward pass, and holds the weights until the backward pass is done.
  return {.gathers_forward = zero3 || runtime.casts_weights,
          .gathers_backward = zero3 && !job.forward_only,
          .reduces = !job.forward_only};
}

int dense_shards(const Layout& layout) { return layout.sharding == Sharding::kNone ? 1 : layout.shard_group; }

// Hybrid sharding makes as many copies of the experts' state as of the dense state, where that divides.
int expert_shards(const Layout& layout) {
  if (layout.sharding == Sharding::kNone) return 1;
  const int copies = layout.dp * layout.cp / layout.shard_group;
  return layout.expert_dp() / std::gcd(layout.expert_dp(), copies);
}

double optimized_share(const Layout& layout, const Parameters& parameters) {
  return parameters.dense / dense_shards(layout) + parameters.expert / expert_shards(layout);
}

State resident_state(const Job& job, const Layout& layout, const Parameters& parameters) {
  const StateSizes sizes = state_sizes(job);
  const ShardTraffic traffic = shard_traffic(job, layout);
  const Runtime& runtime = job.stack.runtime;
  const double whole = parameters.total();
  const double shard = optimized_share(layout, parameters);
  const bool zero3_between_passes = layout.sharding == Sharding::kZero3 && traffic.gathers_forward;

  State state;
  if (zero3_between_passes) {
    state.weights = sizes.weight * shard;
  } else if (runtime.casts_weights) {
    const bool casts = sizes.compute_weight < sizes.weight || layout.sharding >= Sharding::kZero2;
    state.weights = sizes.weight * (layout.sharding >= Sharding::kZero2 ? shard : whole) +
                    (casts ? sizes.compute_weight * whole : Bytes{});
  } else {
    state.weights = sizes.weight * whole + quantised_copies(job, layout, parameters);
  }
  if (job.forward_only) return state;

  state.gradients = sizes.gradient * (traffic.reduces ? shard : whole) + runtime.extra_per_parameter * whole;
  if (layout.sharding >= Sharding::kZero2 && !traffic.reduces) state.gradients += sizes.gradient * shard;
  if (layout.sharding == Sharding::kZero1 || layout.sharding == Sharding::kZero2)
    state.buckets = sizes.compute_weight * runtime.bucket_elements * (layout.dp_overlap ? 2 : 1);
  if (layout.offload != Offload::kOptimizer) {
    state.optimizer = sizes.optimizer * shard;
    state.stepping = sizes.gradient_copy * shard;
  } else if (runtime.offloads_parameters) {
    state.host = (sizes.weight + sizes.gradient + sizes.optimizer) * shard;
    state.weights -= sizes.weight * shard;
    state.gradients -= sizes.gradient * shard;
  } else {
    // The host's Adam works in FP32: a master weight, a gradient and two moments.
    state.host = 4 * kFp32Size * shard;
  }
  return state;
}

// Clipping reads the gradient for its norm and scales it; Adam reads it again, and rewrites weight and state.
Bytes optimizer_step_traffic(const Job& job) {
  const StateSizes sizes = state_sizes(job);
  return 4 * kFp32Size + 2 * (sizes.weight + sizes.optimizer + sizes.gradient_copy);
}

}  // namespace meshplan
