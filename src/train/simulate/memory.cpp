// From what each rank allocates to what its GPU must hold, and the verdict on that.
#include <algorithm>

#include "cost/footprint.hpp"
#include "meshplan/simulate/play.hpp"
#include "stages.hpp"

namespace meshplan {
namespace {

std::vector<Bytes> host_of_ranks(const Pipeline& pipeline) {
  std::vector<Bytes> host;
  host.reserve(pipeline.ranks.size());
  for (const Rank& rank : pipeline.ranks) host.push_back(rank.host);
  if (std::ranges::none_of(pipeline.chunks, [](const Chunk& chunk) { return chunk.offloaded > Bytes{}; }))
    return host;

  Pipeline offloaded = pipeline;
  for (Chunk& chunk : offloaded.chunks) chunk = {.kept = chunk.offloaded};
  const std::vector<ActivationPeak> peaks = activation_peaks(offloaded);
  for (std::size_t r = 0; r < host.size(); ++r) host[r] += peaks[r].bytes;
  return host;
}

StageMemory stage_memory(const Job& job, const Layout& layout, const Stages& stages, std::size_t r,
                         const ActivationPeak& peak) {
  StageMemory stage{.parts = stages.ranks[r].resident};
  if (peak.running_chunk) {
    const MemoryParts& workspace = stages.chunks[static_cast<std::size_t>(*peak.running_chunk)].workspace;
    for (const MemoryPart part : all_of<MemoryPart>()) stage.parts[part] += workspace[part];
  }
  for (const ActivationPeak::Held& held : peak.held) {
    const auto c = static_cast<std::size_t>(held.chunk);
    const Chunk& chunk = stages.pipeline.chunks[c];
    const Bytes logits = stages.chunks[c].kept_logits;
    stage.parts[MemoryPart::kActivations] +=
        (chunk.kept - logits) * held.micro_batches + chunk.kept_for_weight_gradient * held.weight_gradients;
    stage.parts[MemoryPart::kLogits] += logits * held.micro_batches;
    stage.layers += layout.stage_layers[c];
    stage.micro_batches_in_flight += static_cast<double>(held.micro_batches) / layout.vpp;
  }
  const Rank& rank = stages.pipeline.ranks[r];
  if (rank.stepping > peak.bytes) {
    stage.parts = stages.ranks[r].resident;
    stage.parts[MemoryPart::kOptimizer] += rank.stepping;
  }
  stage.allocated = rank.resident + std::max(peak.bytes, rank.stepping);
  stage.reserved = cost::MemoryNeed(job, layout).reserved(rank.reserved(peak.bytes));
  return stage;
}

}  // namespace

Bytes memory_needed(const Job& job, const Layout& layout, Bytes allocated) {
  return cost::MemoryNeed(job, layout).needed(allocated);
}

Bytes memory_needed(const Job& job, const Layout& layout, const Pipeline& pipeline) {
  const std::vector<ActivationPeak> peaks = activation_peaks(pipeline);
  Bytes most;
  for (std::size_t r = 0; r < peaks.size(); ++r) {
    most = std::max(most, pipeline.ranks[r].reserved(peaks[r].bytes));
  }
  return memory_needed(job, layout, most);
}

Bytes host_needed(const Job& job, const Pipeline& pipeline) {
  return cost::on_one_host(job, std::ranges::max(host_of_ranks(pipeline)));
}

Verdict verdict_on(const Job& job, Bytes needed) {
  const Bytes capacity = job.cluster.gpu.memory;
  const Bytes error = needed * job.stack.runtime.memory_error;
  if (needed - error > capacity) return Verdict::kOom;
  return needed + std::max(error, job.memory_margin) > capacity ? Verdict::kTight : Verdict::kFits;
}

bool fits_on_host(const Job& job, const MemoryEstimate& memory) {
  return memory.host_needed <= job.cluster.host_memory;
}

MemoryEstimate estimate_memory(const Job& job, const Layout& layout, const Stages& stages) {
  MemoryEstimate memory{.overhead = cost::MemoryNeed(job, layout).outside_allocator(),
                        .capacity = job.cluster.gpu.memory,
                        .host_needed = host_needed(job, stages.pipeline),
                        .host_capacity = job.cluster.host_memory};
  const std::vector<ActivationPeak> peaks = activation_peaks(stages.pipeline);
  const std::vector<Bytes> host = host_of_ranks(stages.pipeline);
  for (std::size_t r = 0; r < peaks.size(); ++r) {
    StageMemory& stage = memory.stages.emplace_back(stage_memory(job, layout, stages, r, peaks[r]));
    stage.host = host[r];
    memory.peak_allocated = std::max(memory.peak_allocated, stage.allocated);
    if (stage.reserved > memory.peak_reserved) {
      memory.peak_reserved = stage.reserved;
      memory.fullest_stage = static_cast<int>(r);
    }
  }
  memory.verdict = fits_on_host(job, memory) ? verdict_on(job, memory.needed()) : Verdict::kOom;
  return memory;
}

}  // namespace meshplan
