#include "cost/inference/kernels.hpp"

#include <algorithm>
#include <cmath>

#include "meshplan/cost/collectives.hpp"
#include "meshplan/cost/kernels.hpp"

namespace meshplan::cost {
namespace {

// Of the link's rating, in the timings of all three engines on NVLink 4 and 5.
constexpr double kPeerReadEfficiency = 0.65;

Seconds fourth_norm(Seconds a, Seconds b) {
  const auto fourth = [](Seconds time) { return time.value() * time.value() * time.value() * time.value(); };
  return Seconds(std::sqrt(std::sqrt(fourth(a) + fourth(b))));
}

}  // namespace

Seconds streamed_gemm_time(const Gpu& gpu, const StreamedConstants& constants, const StreamedGemm& gemm) {
  const double elements = static_cast<double>(gemm.n) * static_cast<double>(gemm.k);
  const Seconds reading =
      gemm.weights.size * elements * gemm.matrices / (gpu.memory_bandwidth * constants.bandwidth);
  const Seconds arithmetic = Flops(2 * elements * (gemm.rows + constants.padding * gemm.matrices)) /
                             (gpu.peak[gemm.weights.arithmetic] * (constants.rate * sustained_scale(gpu)));
  const Bytes rows = element_size(Precision::kBf16) * gemm.rows * static_cast<double>(gemm.n + gemm.k);
  return constants.fixed + fourth_norm(reading, arithmetic) + rows * constants.traffic / gpu.memory_bandwidth;
}

Seconds split_kv_time(const Gpu& gpu, const SplitKvConstants& constants, const Attention& shape,
                      Bytes cached) {
  const double heads = static_cast<double>(shape.batch) * shape.kv_heads;
  const auto keys = static_cast<double>(shape.window > 0 ? std::min<std::int64_t>(shape.window, shape.kv_len)
                                                         : shape.kv_len);
  const double rows =
      std::max(constants.least_rows, static_cast<double>(shape.q_len) * shape.heads / shape.kv_heads);
  const Seconds reading = cached * heads * keys / (gpu.memory_bandwidth * constants.bandwidth);
  const Seconds arithmetic =
      Flops(heads * keys * rows * (2 * (shape.qk_dim + shape.v_dim) + constants.softmax)) /
      (gpu.peak[Precision::kFp16] * (constants.rate * sustained_scale(gpu)));
  return constants.fixed + constants.head * heads + fourth_norm(reading, arithmetic);
}

Seconds own_all_reduce_time(const Cluster& cluster, const Group& group, Bytes size, double latency) {
  const Seconds nccl = collective_time(cluster, group, Collective::kAllReduce, size);
  const Tier& tier = cluster.tiers.front();
  if (group.size <= 1 || tier.kind != LinkKind::kNvlink || ranks_per_domain(cluster, group) < group.size)
    return nccl;
  const Seconds shot = tier.constants.startup * latency;
  const Seconds all_peers = size * (group.size - 1) / (tier.bandwidth * kPeerReadEfficiency);
  return std::min({nccl, shot + all_peers, 2 * shot + 2 * all_peers / group.size});
}

}  // namespace meshplan::cost
