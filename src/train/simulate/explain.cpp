#include "explain.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/cost/kernels.hpp"
#include "meshplan/layout/placement.hpp"
#include "ops/blocks.hpp"

namespace meshplan {
namespace {

// An overhead below this share of the step is not what holds it back.
constexpr double kNotableShare = 0.1;

// The longest sequence that a measured run trained without a fused attention kernel.
constexpr int kLongestUnfused = 2048;

std::string over_link(const Estimate& estimate, std::string_view group) {
  const auto link = std::ranges::find(estimate.links, group, &GroupLink::group);
  return link == estimate.links.end() ? "" : " over " + link->link;
}

std::string overhead_phrase(const Estimate& estimate, Part part) {
  const Layout& layout = estimate.layout;
  switch (part) {
    case Part::kMemoryBound:
      return "memory-bound kernels";
    case Part::kHost:
      return "waiting for the host to launch kernels";
    case Part::kTp:
      return "exposed TP traffic" + over_link(estimate, layout.tp > 1 ? "tp" : "etp");
    case Part::kCp:
      return "exposed CP traffic" + over_link(estimate, "cp");
    case Part::kEp:
      return "exposed EP traffic" + over_link(estimate, "ep");
    case Part::kPp:
      return "pipeline sends" + over_link(estimate, "pp");
    case Part::kDp:
      return "exposed DP traffic" + over_link(estimate, "dp");
    case Part::kOffload:
      return "copies over the host link";
    case Part::kBubble:
      return fmt::format("the bubble of {} micro-batch{} on {} stages",
                         format_integer(estimate.micro_batches), estimate.micro_batches == 1 ? "" : "es",
                         layout.pp);
    default:
      return "the optimizer";
  }
}

// The GEMM that loses most to rows which are not a multiple of 16 bytes.
void warn_of_alignment(std::vector<std::string>& warnings, const Job& job, const Layout& layout) {
  const ops::BlockRow row(job.model);
  const ops::BlockCounts& counts = row.all();
  std::string worst;
  Seconds most_lost;
  for (std::size_t block = 0; block < row.size(); ++block) {
    for (const ops::Operation& operation : ops::training_operations(job, layout, row[block]).operations) {
      const auto* matmul = std::get_if<ops::Matmul>(&operation.work);
      if (matmul == nullptr || is_aligned(matmul->gemm)) continue;
      const Gemm& gemm = matmul->gemm;
      Gemm padded = gemm;
      padded.n = round_up(gemm.n, 64);
      padded.k = round_up(gemm.k, 64);
      const Seconds slow = gemm_time(job.cluster.gpu, gemm);
      const Seconds fast = gemm_time(job.cluster.gpu, padded);
      if (slow < 1.1 * fast || (slow - fast) * counts[block] <= most_lost) continue;
      most_lost = (slow - fast) * counts[block];
      worst = fmt::format(
          "The {}'s weight is {} x {} on each GPU, so its rows are not multiples of 16 bytes and its GEMM "
          "takes "
          "{:.1f} times as long as at {} x {}. Pad {}.",
          operation.name, format_integer(gemm.n), format_integer(gemm.k), slow / fast,
          format_integer(padded.n), format_integer(padded.k), operation.logits ? "the vocabulary" : "it");
    }
  }
  if (!worst.empty()) warnings.push_back(worst);
}

// Where a stack's default gives way, or is far from the best that the model could use.
void warn_of_defaults(std::vector<std::string>& warnings, const Job& job, const Layout& layout) {
  const StackDefaults& defaults = job.stack.defaults;
  const int tokens = job.seq_len / layout.cp;
  if (defaults.sequence_parallel && !layout.sequence_parallel && tokens % layout.tp != 0) {
    warnings.push_back(
        fmt::format("Sequence parallelism is off, since TP {} does not divide {} tokens; every TP rank keeps "
                    "whole activations.",
                    layout.tp, format_integer(tokens)));
  }
  if (defaults.tp_overlap && ranks_per_domain(job.cluster, tp_group(layout)) < layout.tp) {
    warnings.push_back(fmt::format(
        "TP {} reaches beyond the NVLink domain, where its traffic cannot be overlapped.", layout.tp));
  }
  if (job.options.attention == AttentionKernel::kUnfused && job.seq_len > kLongestUnfused) {
    warnings.emplace_back(
        "Attention is unfused, which is slow and large at this length; --attention flash assumes a fused "
        "kernel.");
  }
}

void warn_of_fused_attention(std::vector<std::string>& warnings, const Job& job) {
  if (job.options.attention == AttentionKernel::kUnfused) return;
  if (element_size(job.precision) > element_size(Precision::kBf16)) {
    warnings.emplace_back(
        "Fused attention is costed in 16 bits, as its kernels are; --attention unfused keeps it in 32.");
  } else if (job.options.attention == AttentionKernel::kFlash2 &&
             !job.cluster.gpu.supports(Precision::kBf16)) {
    warnings.push_back(fmt::format("FlashAttention-2 does not run on the {}.", job.cluster.gpu.name));
  }
}

}  // namespace

std::vector<GroupLink> group_links(const Job& job, const Layout& layout) {
  std::vector<GroupLink> links;
  const auto add = [&](const char* name, const Group& group) {
    if (group.size == 1) return;
    const Tier& tier = outermost_tier(job.cluster, group);
    links.push_back({name, group.size, tier.name, tier.link, tier.bandwidth / tier.oversubscription});
  };
  add("tp", tp_group(layout));
  add("cp", cp_group(layout));
  add("ep", ep_group(layout));
  add("etp", etp_group(layout));
  add("pp", pp_group(layout));
  add("dp", dp_group(layout));
  if (job.model.has_experts()) add("expert_dp", expert_dp_group(layout));
  return links;
}

std::string bottleneck_of(const Estimate& estimate) {
  const TimeParts& time = estimate.time;
  Part largest = Part::kMemoryBound;
  for (const Part part : all_of<Part>()) {
    if (part != Part::kGemm && part != Part::kAttention && time[part] > time[largest]) largest = part;
  }
  const double share = time[largest] / estimate.step_time;
  const std::string compute =
      format_percent((time[Part::kGemm] + time[Part::kAttention]) / estimate.step_time, 0);
  const std::string phrase = overhead_phrase(estimate, largest);
  if (share < kNotableShare) {
    return fmt::format("Compute sets the pace: GEMMs and attention take {} of the step; next, {} on {}.",
                       compute, format_percent(share, 0), phrase);
  }
  return fmt::format("The largest loss is {}: {} of the step, against {} for GEMMs and attention.", phrase,
                     format_percent(share, 0), compute);
}

std::vector<std::string> warnings_for(const Job& job, const Estimate& estimate) {
  std::vector<std::string> warnings;
  warn_of_alignment(warnings, job, estimate.layout);
  warn_of_defaults(warnings, job, estimate.layout);
  warn_of_fused_attention(warnings, job);
  if (job.expert_imbalance > estimate.layout.ep && estimate.layout.ep > 1) {
    warnings.push_back(
        fmt::format("Of {0} expert ranks the busiest can get at most {0} times the mean; that is assumed.",
                    estimate.layout.ep));
  }
  if (estimate.time[Part::kHost] > kNotableShare * estimate.step_time) {
    warnings.emplace_back(
        "The GPUs wait for the host, so the step time depends on its CPU. A larger micro-batch, less TP or "
        "CUDA "
        "graphs would give them more work for each launch.");
  }
  const MemoryEstimate& memory = estimate.memory;
  if (!fits_on_host(job, memory)) {
    warnings.push_back(fmt::format("Offloading needs {} of host memory on a node that has {}.",
                                   format_bytes(memory.host_needed), format_bytes(memory.host_capacity)));
  }
  return warnings;
}

}  // namespace meshplan
