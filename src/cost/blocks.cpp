#include "blocks.hpp"

#include <algorithm>

#include "footprint.hpp"
#include "meshplan/cost/overlap.hpp"

namespace meshplan::cost {
namespace {

void add_work(TimeParts& parts, const WorkCost& cost) {
  parts[cost.compute_part] += cost.compute;
  parts[cost.traffic_part] += cost.exposed;
}

// One micro-batch's expert exchanges run beside another's compute, forward beside backward.
void overlap_experts(BlockCost& block, double contention) {
  const Seconds traffic = block.forward[Part::kEp] + block.backward[Part::kEp];
  if (traffic == Seconds{}) return;
  const double share = exposed_beside(block.time() - traffic, traffic, contention) / traffic;
  block.forward[Part::kEp] *= share;
  block.backward[Part::kEp] *= share;
  block.hidden_ep = traffic * (1 - share);
}

bool is_hot(Part part) { return part == Part::kGemm || part == Part::kAttention; }

// Tensor cores run at the GPU's power limit, which holds over many kernels. The more of a block's compute
// goes to cooler work, the higher the clock at which they run. This is what is left of their time.
double after_boost(const Job& job, const HalfCost& first, const HalfCost& experts) {
  const Seconds hot = first.hot + experts.hot;
  return hot > Seconds{}
             ? 1 - job.stack.runtime.idle_boost * (1 - hot / (first.computing + experts.computing))
             : 1;
}

void add_sums(BlockCost& block, const BlockCost& more) {
  block.forward.add(more.forward);
  block.backward.add(more.backward);
  block.weight_gradient += more.weight_gradient;
  block.host_forward += more.host_forward;
  block.host_backward += more.host_backward;
  block.hooked_modules += more.hooked_modules;
  block.kept += more.kept;
  block.kept_for_weight_gradient += more.kept_for_weight_gradient;
  block.kept_logits += more.kept_logits;
  block.cached_casts += more.cached_casts;
  block.placeholders += more.placeholders;
  block.viewed_weights += more.viewed_weights;
  block.parameters.add(more.parameters);
  block.tied.add(more.tied);
}

}  // namespace

BlockCost whole_block(const Job& job, const Layout& layout, const HalfCost& first, const HalfCost& experts) {
  BlockCost block = first.sums;
  add_sums(block, experts.sums);
  const double share = after_boost(job, first, experts);
  for (const Part part : {Part::kGemm, Part::kAttention}) {
    block.forward[part] *= share;
    block.backward[part] *= share;
  }
  block.weight_gradient *= share;
  if (layout.ep_overlap) overlap_experts(block, job.stack.runtime.ep_contention);

  const bool peaks_late = first.live + experts.peak > first.peak;
  const Bytes peak = peaks_late ? first.live + experts.peak : first.peak;
  const Bytes peak_logits = peaks_late ? first.sums.kept_logits + experts.peak_logits : first.peak_logits;
  if (job.forward_only) block.kept = block.kept_logits = {};
  block.workspace = std::max(peak - block.kept, Bytes{});
  block.workspace_logits = std::clamp(peak_logits - block.kept_logits, Bytes{}, block.workspace);
  return block;
}

PricedBlock::PricedBlock(const Job& job, const Layout& layout, const ops::BlockKind& kind,
                         std::optional<Half> only)
    : job_(job),
      layout_(layout),
      is_end_(kind.is_end()),
      described_(ops::training_operations(job, layout, kind)),
      first_expert_(std::ranges::find_if(operations(), &ops::Operation::in_expert_block) -
                    operations().begin()),
      prices_(operations().size()) {
  const Pricer pricer(job, layout);
  const auto [begin, end] = only ? range_of(*only) : std::pair(std::size_t{0}, prices_.size());
  for (std::size_t i = begin; i < end; ++i) {
    const ops::Operation& operation = operations()[i];
    prices_[i] = {pricer.of(operation.work),
                  job.forward_only ? WorkCost{} : pricer.of(ops::backward_of(operation)),
                  pricer.launch_time(operation)};
  }
}

std::pair<std::size_t, std::size_t> PricedBlock::range_of(Half which) const {
  if (which == Half::kFirst) return {0, first_expert_};
  return {first_expert_, operations().size()};
}

std::vector<PricedBlock::Price> PricedBlock::prices() const {
  const double share =
      after_boost(job_, half(Half::kFirst, Recompute::kNone), half(Half::kExperts, Recompute::kNone));
  std::vector<Price> boosted = prices_;
  for (Price& price : boosted) {
    for (WorkCost* cost : {&price.forward, &price.backward}) {
      if (is_hot(cost->compute_part)) cost->compute *= share;
      cost->weight_gradient *= share;
    }
  }
  return boosted;
}

std::vector<ops::Recomputation> PricedBlock::recomputation(Recompute kind) const {
  return ops::recomputation_of(job_, is_end_ ? Recompute::kNone : kind, operations());
}

HalfCost PricedBlock::half(Half which, Recompute kind) const {
  const std::vector<ops::Recomputation> plan = recomputation(kind);
  HalfCost half;
  if (which == Half::kFirst) half.live = half.sums.kept = described_.input;
  const auto [begin, end] = range_of(which);
  for (std::size_t i = begin; i < end; ++i) {
    add_times(half, i, plan[i]);
    add_lifetimes(half, operations()[i], plan[i]);
    add_weights(half.sums, operations()[i]);
  }
  return half;
}

BlockCost PricedBlock::under(Recompute kind) const {
  return whole_block(job_, layout_, half(Half::kFirst, kind), half(Half::kExperts, kind));
}

void PricedBlock::add_times(HalfCost& half, std::size_t i, const ops::Recomputation& plan) const {
  const Price& price = prices_[i];
  for (const WorkCost* cost : {&price.forward, &price.backward}) {
    half.computing += cost->compute;
    if (is_hot(cost->compute_part)) half.hot += cost->compute;
  }
  BlockCost& block = half.sums;
  add_work(block.forward, price.forward);
  block.host_forward += price.launch;
  if (operations()[i].weights.count() > 0) block.hooked_modules += plan.rerun ? 1.5 : 1;
  if (job_.forward_only) return;
  if (plan.rerun) {
    add_work(block.backward, price.forward);
    block.host_backward += price.launch;
  }
  if (operations()[i].forward_only) return;
  add_work(block.backward, price.backward);
  block.host_backward += price.launch;
  block.weight_gradient += price.backward.weight_gradient;
}

// The backward pass frees each operation's tensors as it leaves it, so the block is fullest where the tensors
// of the operations before, and one operation's scratch, are largest.
void PricedBlock::add_lifetimes(HalfCost& half, const ops::Operation& operation,
                                const ops::Recomputation& plan) const {
  BlockCost& block = half.sums;
  const Bytes kept = kept_by(job_, operation);
  const Bytes running = std::max(scratch_of(job_, operation), kept);
  if (half.live + running > half.peak) {
    half.peak = half.live + running;
    half.peak_logits = block.kept_logits + (operation.logits ? running : Bytes{});
  }
  half.live += kept;
  if (operation.logits) block.kept_logits += kept;
  block.kept += plan.freed ? plan.output : kept;
  if (plan.freed || job_.forward_only) {
    block.cached_casts += operation.kept.cast;
  } else if (operation.weights.expert) {
    block.viewed_weights += operation.weights.matrix;
  }
}

void PricedBlock::add_weights(BlockCost& block, const ops::Operation& operation) const {
  if (operation.weights.count() > 0)
    operation.weights.add_to(operation.weights.tied ? block.tied : block.parameters);
  const auto* matmul = std::get_if<ops::Matmul>(&operation.work);
  if (matmul == nullptr || matmul->gemm.batched || job_.forward_only || operation.weights.frozen) return;

  // A weight gradient needs the GEMM's input and its output's gradient.
  const Gemm& gemm = matmul->gemm;
  const double own = layout_.sequence_parallel ? 1.0 / layout_.tp : 1;
  const double in = static_cast<double>(gemm.k) * (matmul->split == ops::Split::kColumns ? own : 1);
  const double out = static_cast<double>(gemm.n) * (matmul->split == ops::Split::kRows ? own : 1);
  block.kept_for_weight_gradient +=
      element_size(gemm.dtype) * static_cast<double>(gemm.groups * gemm.m) * (in + out);
  if (job_.stack.runtime.fused_accumulation && !operation.logits)
    block.placeholders += element_size(unquantised(job_.precision)) * static_cast<double>(gemm.n * gemm.k);
}

BlockCosts price_blocks(const Job& job, const Layout& layout, const ops::BlockRow& row) {
  BlockCosts costs;
  costs.plain.reserve(row.size());
  costs.recomputed.reserve(row.size());
  for (std::size_t kind = 0; kind < row.size(); ++kind) {
    const PricedBlock priced(job, layout, row[kind]);
    costs.plain.push_back(priced.under(Recompute::kNone));
    costs.recomputed.push_back(layout.recompute == Recompute::kNone ? costs.plain.back()
                                                                    : priced.under(layout.recompute));
  }
  return costs;
}

}  // namespace meshplan::cost
