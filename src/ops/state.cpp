#include "state.hpp"

#include <algorithm>
#include <numeric>

#include "optimizers/optimizer.hpp"

namespace meshplan {
namespace {

constexpr Bytes kFp32Size = element_size(Precision::kFp32);

// NF4 has an 8-bit scale for every 64 weights and an FP32 scale for every 256 of those (Dettmers et al.
// 2023). GPTQ has a 16-bit scale and a 4-bit zero for every 128.
constexpr EnumMap<WeightFormat, double> kStoredSizes{
    {4, 2, 2, 1, 0.5 + 1.0 / 64 + 4.0 / (64 * 256), 0.5 + 2.5 / 128}};

// PyTorch gives cuBLAS 32 MiB on the forward thread and again on the backward one.
constexpr Bytes kCublasWorkspaces = 64 * kMiB;

bool gathers_quantised(const Job& job) { return is_quantised(job.precision) && job.options.fp8_param_gather; }

// A stack that keeps its compute weights also keeps them quantised. If it gathers them in that form, the
// 16-bit ones are not needed; without sharding nothing is gathered.
Bytes quantised_copies(const Job& job, const Layout& layout) {
  if (!is_quantised(job.precision)) return {};
  const bool replaced = gathers_quantised(job) && layout.sharding != Sharding::kNone;
  return element_size(job.precision) * quantised_layouts(job) -
         (replaced ? element_size(unquantised(job.precision)) : Bytes{});
}

// Under LoRA every other matrix is frozen.
bool is_adapter(const Job& job, ops::ParameterGroup group) {
  return job.options.lora && group.matrix && !group.frozen;
}

void add_group(State& state, const Job& job, const Layout& layout, ops::ParameterGroup group, double whole) {
  if (whole == 0) return;
  const StateSizes sizes = ops::state_sizes(job, group);
  const ShardTraffic traffic = shard_traffic(job, layout);
  const Runtime& runtime = job.stack.runtime;
  const double shard = whole / ops::shards_of(layout, group);
  const bool fsdp = layout.sharding >= Sharding::kZero2;

  if (layout.sharding == Sharding::kZero3 && traffic.gathers_forward) {
    state.weights += sizes.weight * shard;
  } else if (runtime.casts_weights) {
    const bool casts = (sizes.compute_weight < sizes.weight && !ops::autocasts(job, layout)) || fsdp;
    state.weights += sizes.weight * (fsdp ? shard : whole) + (casts ? sizes.compute_weight * whole : Bytes{});
  } else {
    const bool copied =
        group.matrix && ops::weight_format(job) < WeightFormat::kFp8 && !is_adapter(job, group);
    state.weights += (sizes.weight + (copied ? quantised_copies(job, layout) : Bytes{})) * whole;
  }
  if (ops::offloads_shards(job, layout)) {
    state.host += sizes.weight * shard;
    state.weights -= sizes.weight * shard;
  }
  if (job.forward_only || group.frozen) return;

  state.gradients += sizes.gradient * (traffic.reduces ? shard : whole);
  if (runtime.keeps_half_gradients && !fsdp && sizes.gradient > sizes.compute_weight)
    state.gradients += sizes.compute_weight * whole;
  // DistributedDataParallel reduces a copy of the gradients.
  if (runtime.transformers_modules && runtime.casts_weights && !fsdp && layout.dp > 1)
    state.buckets += sizes.gradient * whole;
  if (ops::offloads_optimizer(layout) && traffic.reduces &&
      (ops::offloads_shards(job, layout) || runtime.flattens_gradients))
    state.gradients -= sizes.gradient * shard;

  if (!ops::offloads_optimizer(layout)) {
    const bool flattens = runtime.flattens_gradients && layout.sharding != Sharding::kZero3;
    state.optimizer += sizes.optimizer * shard;
    state.stepping +=
        (sizes.gradient_copy + (flattens && sizes.gradient_copy > Bytes{} ? sizes.gradient : Bytes{})) *
        shard;
    // A pipeline that reduces once a step gets its shard only then.
    if (fsdp && !traffic.reduces) state.stepping += sizes.gradient * shard;
    if (ops::optimizer_of(job).paged) state.host += ops::optimizer_of(job).host_state(job, group) * shard;
  } else if (ops::offloads_shards(job, layout) && runtime.casts_weights) {
    state.host += (sizes.gradient + sizes.optimizer) * shard;
  } else {
    // The host keeps an FP32 master weight and gradient.
    state.host += (2 * kFp32Size + ops::optimizer_of(job).host_state(job, group)) * shard;
  }
}

}  // namespace

WeightFormat ops::weight_format(const Job& job) {
  if (job.options.weights) return *job.options.weights;
  if (job.stack.runtime.casts_weights || element_size(unquantised(job.precision)) == kFp32Size)
    return WeightFormat::kFp32;
  return job.precision == Precision::kFp16 ? WeightFormat::kFp16 : WeightFormat::kBf16;
}

StateSizes ops::state_sizes(const Job& job, ParameterGroup group) {
  const TrainingOptions& options = job.options;
  const bool casts = job.stack.runtime.casts_weights;
  const Bytes compute = element_size(unquantised(job.precision));
  const WeightFormat format = weight_format(job);
  // PEFT keeps its adapters in FP32, whatever the model's format.
  const bool only_fp32 =
      format == WeightFormat::kFp32 || compute == kFp32Size || (casts && is_adapter(job, group));
  if (group.frozen && group.matrix && format >= WeightFormat::kFp8)
    return {Bytes(kStoredSizes[format]), Bytes(kStoredSizes[format])};
  if (group.frozen) return {only_fp32 ? kFp32Size : compute, compute};
  const Bytes gradient = std::max(element_size(options.grad_precision), compute);
  const Bytes moments = optimizer_of(job).state(job, group);
  if (only_fp32) return {kFp32Size, compute, kFp32Size, gradient, moments};

  // PyTorch's optimizers update a weight in place, and keep its gradient and moments in its own format.
  const MasterWeights copy =
      options.master_weights.value_or(casts ? MasterWeights::kNone : MasterWeights::kFp32);
  if (copy == MasterWeights::kNone && options.lora)
    return {compute, compute, compute, compute, std::min(moments, 2 * compute)};
  if (copy != MasterWeights::kFp32)
    return {compute, compute, gradient, gradient,
            moments + (copy == MasterWeights::kBf16 ? compute : Bytes{})};

  // A precision-aware optimizer keeps only the 16 bits that a BF16 weight lacks, and reads gradients as they
  // are. A quantised weight has no such bits to lend, and block-scaled recipes take the ordinary path, with
  // its FP32 gradients (Megatron's optimizer_config.py).
  const bool block_scaled = job.precision == Precision::kFp8Block || job.precision == Precision::kMxfp8;
  const bool precision_aware = job.options.optimizer_precision != Precision::kFp32 && !block_scaled;
  const Bytes master = precision_aware && !gathers_quantised(job) ? kFp32Size - compute : kFp32Size;
  const Bytes gradient_copy = gradient < kFp32Size && !precision_aware ? kFp32Size : Bytes{};
  return {compute, compute, gradient, gradient, master + moments, gradient_copy};
}

StateSizes state_sizes(const Job& job) { return ops::state_sizes(job, {}); }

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

double ops::shard_of(const Layout& layout, const Parameters& parameters) {
  return parameters.dense() / dense_shards(layout) +
         (parameters.expert() > 0 ? parameters.expert() / expert_shards(layout) : 0);
}

State ops::state_of(const Job& job, const Layout& layout, const Parameters& parameters) {
  const Runtime& runtime = job.stack.runtime;
  State state;
  parameters.for_each(
      [&](ParameterGroup group, double count) { add_group(state, job, layout, group, count); });
  if (!job.forward_only && (layout.sharding == Sharding::kZero1 || layout.sharding == Sharding::kZero2)) {
    const Bytes buckets =
        element_size(unquantised(job.precision)) * runtime.bucket_elements * (layout.dp_overlap ? 2 : 1);
    state.buckets += buckets;
    // They are released before the step.
    if (runtime.flattens_gradients) state.stepping = std::max(Bytes{}, state.stepping - buckets);
  }
  if (layout.sharding == Sharding::kZero3 && runtime.step_group_elements > 0)
    state.stepping = std::min(state.stepping, kFp32Size * runtime.step_group_elements);
  if (runtime.transformers_modules) state.buckets += kCublasWorkspaces;
  return state;
}

}  // namespace meshplan
