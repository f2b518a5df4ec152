#include "block_steps.hpp"

#include "overheads.hpp"

namespace meshplan::cost {
namespace {

// The share of the operations' expert traffic that ep_overlap leaves exposed.
double exposed_ep_share(const BlockCost& block) {
  const Seconds exposed = block.forward[Part::kEp] + block.backward[Part::kEp];
  return block.hidden_ep > Seconds{} ? exposed / (exposed + block.hidden_ep) : 1;
}

}  // namespace

std::vector<BlockStep> block_steps(const Job& job, const Layout& layout, const ops::BlockKind& kind,
                                   bool recomputed, Pass pass) {
  const PricedBlock priced(job, layout, kind);
  const Recompute recompute = recomputed ? layout.recompute : Recompute::kNone;
  const std::vector<ops::Recomputation> plan = priced.recomputation(recompute);
  const std::vector<PricedBlock::Price> prices = priced.prices();
  const BlockCost block = priced.under(recompute);

  std::vector<BlockStep> steps;
  const auto add = [&](std::size_t i, const char* suffix, const WorkCost& cost) {
    const Seconds duration =
        cost.compute + cost.exposed * (cost.traffic_part == Part::kEp ? exposed_ep_share(block) : 1);
    if (duration == Seconds{}) return;
    steps.push_back(
        {std::string(priced.operations()[i].name) + suffix,
         cost.compute > Seconds{} && cost.compute_part != Part::kHost ? cost.compute_part : cost.traffic_part,
         duration, cost.traffic_part, cost.traffic});
  };
  for (std::size_t i = 0; i < plan.size() && pass != Pass::kWeightGradient; ++i) {
    if (pass == Pass::kForward || plan[i].rerun)
      add(i, pass == Pass::kForward ? "" : " (recomputed)", prices[i].forward);
  }
  for (std::size_t i = plan.size(); pass != Pass::kForward && i-- > 0;) {
    WorkCost cost = prices[i].backward;
    if (pass == Pass::kInputGradient) cost.compute -= cost.weight_gradient;
    if (pass == Pass::kWeightGradient)
      cost = {.compute_part = cost.compute_part, .compute = cost.weight_gradient};
    add(i, pass == Pass::kWeightGradient ? " (weight gradient)" : " (backward)", cost);
  }

  std::vector<BlockOverhead> overheads;
  if (pass != Pass::kWeightGradient) with_overheads(job, layout, kind, block, &overheads);
  for (const BlockOverhead& overhead : overheads) {
    if (overhead.backward == (pass == Pass::kForward)) continue;
    const bool is_traffic = overhead.part != Part::kHost && overhead.part != Part::kMemoryBound;
    steps.push_back({std::string(overhead.name), overhead.part, overhead.added, overhead.part,
                     is_traffic ? overhead.added : Seconds{}});
  }
  return steps;
}

}  // namespace meshplan::cost
