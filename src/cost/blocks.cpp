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

// Tensor cores run at the GPU's power limit, which holds over many kernels. The more of a block's compute
// goes to cooler work, the higher the clock at which they run.
void boost_by_idling(std::vector<PricedBlock::Price>& prices, double boost) {
  const auto is_hot = [](const WorkCost& cost) {
    return cost.compute_part == Part::kGemm || cost.compute_part == Part::kAttention;
  };
  Seconds hot;
  Seconds all;
  for (const PricedBlock::Price& price : prices) {
    for (const WorkCost* cost : {&price.forward, &price.backward}) {
      all += cost->compute;
      if (is_hot(*cost)) hot += cost->compute;
    }
  }
  if (hot == Seconds{}) return;
  const double share = 1 - boost * (1 - hot / all);
  for (PricedBlock::Price& price : prices) {
    for (WorkCost* cost : {&price.forward, &price.backward}) {
      if (is_hot(*cost)) cost->compute *= share;
      cost->weight_gradient *= share;
    }
  }
}

}  // namespace

PricedBlock::PricedBlock(const Job& job, const Layout& layout, const ops::BlockKind& kind,
                         std::span<const Price> known)
    : job_(job),
      layout_(layout),
      is_end_(kind.is_end()),
      described_(ops::training_operations(job, layout, kind)) {
  const Pricer pricer(job, layout);
  prices_.reserve(operations().size());
  prices_.assign(known.begin(), known.end());
  for (const ops::Operation& operation : std::span(operations()).subspan(known.size()))
    prices_.push_back(price_of(pricer, operation));
  boost_by_idling(prices_, job.stack.runtime.idle_boost);
}

PricedBlock::Price PricedBlock::price_of(const Pricer& pricer, const ops::Operation& operation) const {
  return {pricer.of(operation.work), job_.forward_only ? WorkCost{} : pricer.of(ops::backward_of(operation)),
          pricer.launch_time(operation)};
}

std::vector<PricedBlock::Price> PricedBlock::before_experts() const {
  const Pricer pricer(job_, layout_);
  std::vector<Price> prices;
  for (const ops::Operation& operation : operations()) {
    if (operation.in_expert_block) break;
    prices.push_back(price_of(pricer, operation));
  }
  return prices;
}

std::vector<ops::Recomputation> PricedBlock::recomputation(Recompute kind) const {
  return ops::recomputation_of(job_, is_end_ ? Recompute::kNone : kind, operations());
}

BlockCost PricedBlock::under(Recompute kind) const {
  const std::vector<ops::Recomputation> plan = recomputation(kind);
  BlockCost block;
  add_times(block, plan);
  add_lifetimes(block, plan);
  add_weights(block);
  return block;
}

void PricedBlock::add_times(BlockCost& block, const std::vector<ops::Recomputation>& plan) const {
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const Price& price = prices_[i];
    add_work(block.forward, price.forward);
    block.host_forward += price.launch;
    if (operations()[i].weights.count() > 0) block.hooked_modules += plan[i].rerun ? 1.5 : 1;
    if (job_.forward_only) continue;
    if (plan[i].rerun) {
      add_work(block.backward, price.forward);
      block.host_backward += price.launch;
    }
    if (operations()[i].forward_only) continue;
    add_work(block.backward, price.backward);
    block.host_backward += price.launch;
    block.weight_gradient += price.backward.weight_gradient;
  }
  if (layout_.ep_overlap) overlap_experts(block, job_.stack.runtime.ep_contention);
}

// The backward pass frees each operation's tensors as it leaves it, so the block is fullest where the tensors
// of the operations before, and one operation's scratch, are largest.
void PricedBlock::add_lifetimes(BlockCost& block, const std::vector<ops::Recomputation>& plan) const {
  Bytes live = described_.input;
  Bytes live_logits;
  Bytes peak;
  Bytes peak_logits;
  block.kept = described_.input;
  for (std::size_t i = 0; i < plan.size(); ++i) {
    const ops::Operation& operation = operations()[i];
    const Bytes kept = kept_by(job_, operation);
    const Bytes running = std::max(scratch_of(job_, operation), kept);
    if (live + running > peak) {
      peak = live + running;
      peak_logits = live_logits + (operation.logits ? running : Bytes{});
    }
    live += kept;
    if (operation.logits) live_logits += kept;
    block.kept += plan[i].freed ? plan[i].output : kept;
    if (!plan[i].freed && operation.weights.expert) block.viewed_weights += operation.weights.matrix;
    if (plan[i].freed || job_.forward_only) block.cached_casts += operation.kept.cast;
  }
  if (job_.forward_only) block.kept = live_logits = {};
  if (job_.forward_only) block.viewed_weights = 0;
  block.kept_logits = live_logits;
  block.workspace = std::max(peak - block.kept, Bytes{});
  block.workspace_logits = std::clamp(peak_logits - live_logits, Bytes{}, block.workspace);
}

void PricedBlock::add_weights(BlockCost& block) const {
  const Bytes element = element_size(unquantised(job_.precision));
  for (const ops::Operation& operation : operations()) {
    operation.weights.add_to(operation.weights.tied ? block.tied : block.parameters);
    const auto* matmul = std::get_if<ops::Matmul>(&operation.work);
    if (matmul == nullptr || matmul->gemm.batched || job_.forward_only || operation.weights.frozen) continue;

    // A weight gradient needs the GEMM's input and its output's gradient.
    const Gemm& gemm = matmul->gemm;
    const double own = layout_.sequence_parallel ? 1.0 / layout_.tp : 1;
    const double in = static_cast<double>(gemm.k) * (matmul->split == ops::Split::kColumns ? own : 1);
    const double out = static_cast<double>(gemm.n) * (matmul->split == ops::Split::kRows ? own : 1);
    block.kept_for_weight_gradient +=
        element_size(gemm.dtype) * static_cast<double>(gemm.groups * gemm.m) * (in + out);
    if (job_.stack.runtime.fused_accumulation && !operation.logits)
      block.placeholders += element * static_cast<double>(gemm.n * gemm.k);
  }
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
