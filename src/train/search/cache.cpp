#include "cache.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "goal.hpp"
#include "layout/fields.hpp"
#include "meshplan/cost/overlap.hpp"
#include "ops/state.hpp"

namespace meshplan {
namespace {

// Floors hold for every sharding, so they leave out the casts that only some have (ops::autocasts).
Layout without_autocast(Layout layout) {
  layout.sharding = Sharding::kZero3;
  return layout;
}

EnumMap<Recompute, cost::BlockCost> under_each_recompute(const cost::PricedBlock& priced) {
  EnumMap<Recompute, cost::BlockCost> costs;
  for (const Recompute kind : all_of<Recompute>()) costs[kind] = priced.under(kind);
  return costs;
}

// Only the MoE layers are priced anew for each node, and one pricing serves with and without ep_overlap.
std::vector<Seconds> block_times_of(const Space& space, const ops::BlockRow& row, const Layout& slice,
                                    const SliceBlocks& blocks) {
  struct Sum {
    Seconds time;
    Seconds hidden;
  };
  const auto sum = [&](const Layout& any, bool with_experts) {
    const Layout layout = without_autocast(any);
    Sum total;
    for (std::size_t kind = 0; kind < row.size(); ++kind) {
      if (row[kind].place == ops::Place::kPrediction || row[kind].has_experts() != with_experts) continue;
      const cost::BlockCost cost =
          with_experts ? cost::PricedBlock(space.job(), layout, row[kind], blocks.before_experts[kind])
                             .under(Recompute::kNone)
                       : blocks.costs[kind][Recompute::kNone];
      total = {total.time + cost.time() * row.all()[kind], total.hidden + cost.hidden_ep * row.all()[kind]};
    }
    return total;
  };

  const Seconds shared = sum(slice, false).time;
  std::vector<Seconds> times;
  std::optional<Layout> priced;
  Sum layers;
  for (const Layout& node : space.experts_of(slice)) {
    if (!space.may_be_valid(node)) {
      times.emplace_back(kNever);
      continue;
    }
    Layout overlapping = node;
    overlapping.ep_overlap = node.ep > 1;
    if (overlapping != priced) layers = sum(overlapping, true);
    priced = std::move(overlapping);
    times.push_back(shared + layers.time + (node.ep_overlap ? Seconds{} : layers.hidden));
  }
  return times;
}

BlockSummary summarise_blocks(const Job& job, const Layout& experts, const ops::BlockRow& row,
                              const SliceBlocks& blocks) {
  constexpr double kWaitWorthGraphs = 0.02;
  BlockSummary summary;
  Seconds waiting;
  for (BlockSummary::Recomputed& under : summary.under.values) under.least_added = Seconds(kNever);
  for (std::size_t block = 0; block < row.size(); ++block) {
    const EnumMap<Recompute, cost::BlockCost> costs =
        row[block].has_experts()
            ? under_each_recompute({job, experts, row[block], blocks.before_experts[block]})
            : blocks.costs[block];
    const cost::BlockCost& plain = costs[Recompute::kNone];
    summary.times.whole[block] = plain.time();
    summary.times.forward[block] = plain.forward.total();
    waiting += (wait_for_host(plain.forward.total(), plain.host_forward) +
                wait_for_host(plain.backward.total(), plain.host_backward)) *
               row.all()[block];
    summary.parameters[block] = plain.parameters;
    for (const Recompute kind : all_of<Recompute>()) {
      BlockSummary::Recomputed& under = summary.under[kind];
      under.kept[block] = costs[kind].kept;
      if (!row.is_layer(block)) continue;
      under.most_freed = std::max(under.most_freed, plain.kept - costs[kind].kept);
      under.least_added = std::min(under.least_added, costs[kind].time() - summary.times.whole[block]);
    }
  }
  summary.all_blocks = total_of(row.all(), summary.times.whole);
  summary.waits_for_host = waiting > kWaitWorthGraphs * summary.all_blocks;
  summary.weights = weights_of(row, summary.times.whole);
  return summary;
}

}  // namespace

SliceBlocks::SliceBlocks(const Job& job, const Layout& slice, const ops::BlockRow& row)
    : before_experts(row.size()), costs(row.size()) {
  for (std::size_t kind = 0; kind < row.size(); ++kind) {
    const cost::PricedBlock priced(job, slice, row[kind]);
    if (row[kind].has_experts()) {
      before_experts[kind] = priced.before_experts();
    } else {
      costs[kind] = under_each_recompute(priced);
    }
  }
}

const cost::BlockCosts& BlockCostCache::of(const Job& job, const Layout& layout) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<cost::BlockCosts>& costs =
      costs_[(layout.cuda_graphs ? 1 : 0) + (ops::autocasts(job, layout) ? 2 : 0)][layout.recompute];
  if (!costs) costs = std::make_unique<cost::BlockCosts>(cost::price_blocks(job, layout, *row_));
  return *costs;
}

const cost::LoadedBlocks& OverheadCache::of(const Layout& layout) {
  // An optimizer on the host changes no block, unless the shards go with it.
  const bool as_without = layout.offload == Offload::kOptimizer && !ops::offloads_shards(*job_, layout) &&
                          !job_->stack.runtime.flattens_gradients;
  std::unique_ptr<cost::LoadedBlocks>& costs =
      costs_[layout.cuda_graphs ? 1 : 0][as_without ? Offload::kNone : layout.offload][layout.recompute];
  if (!costs)
    costs = std::make_unique<cost::LoadedBlocks>(
        cost::with_overheads(*job_, layout, shared_->row(), shared_->of(*job_, layout)));
  return *costs;
}

// The lock is not held while a value is made; if two threads make the same one, the first to finish is kept.
template <class Key, class Value, class Make>
const Value& SpaceCache::remembered(std::map<Key, Value>& known, const Key& key, const Make& make) {
  std::unique_lock lock(mutex_);
  if (const auto found = known.find(key); found != known.end()) return found->second;
  lock.unlock();
  Value made = make();
  lock.lock();
  return known.try_emplace(key, std::move(made)).first->second;
}

const SliceBlocks& SpaceCache::blocks_of(const Layout& node) {
  Layout slice = without_autocast(node);
  slice.ep = slice.etp = 1;
  slice.dispatcher = Dispatcher::kAllToAll;
  slice.ep_overlap = false;
  return remembered(slice_blocks_, key_for(Scope::kBlock, slice),
                    [&] { return SliceBlocks(space_->job(), slice, row_); });
}

const cost::StepCost& SpaceCache::least_step_cost(const Layout& l, const ops::Parameters& parameters,
                                                  double first_block) {
  const StepKey key{{l.tp, l.pp, l.cp, l.ep, l.etp, static_cast<int>(l.sharding), l.shard_group,
                     static_cast<int>(l.offload), l.dp_overlap ? 1 : 0},
                    parameters};
  return remembered(step_costs_, key,
                    [&] { return cost::step_cost(space_->job(), l, {parameters, first_block}); });
}

const std::vector<Seconds>& SpaceCache::block_times(const Layout& slice) {
  return remembered(block_times_, slice,
                    [&] { return block_times_of(*space_, row_, slice, blocks_of(slice)); });
}

const BlockSummary& SpaceCache::summary(const Layout& experts) {
  return remembered(summary_, key_for(Scope::kBlock, experts), [&] {
    return summarise_blocks(space_->job(), without_autocast(experts), row_, blocks_of(experts));
  });
}

const std::vector<ScheduleCounts>& SpaceCache::schedules(const Layout& stages, const BlockWeights& weights) {
  const ScheduleKey key{stages.pp, micro_batches(space_->job(), stages), weights};
  return remembered(schedules_, key, [&] { return count_schedules(*space_, stages, row_, weights); });
}

std::shared_ptr<const std::vector<Program>> SpaceCache::programs(const PipelineShape& shape) {
  constexpr std::size_t kMostStepsHeld = 2'000'000;
  const std::scoped_lock lock(mutex_);
  if (const auto known = programs_.find(shape); known != programs_.end()) return known->second;
  if (steps_held_ > kMostStepsHeld) {
    programs_.clear();
    steps_held_ = 0;
  }
  auto programs = std::make_shared<const std::vector<Program>>(programs_of(shape));
  for (const Phase& phase : programs->front()) steps_held_ += phase.steps.size() * programs->size();
  return programs_[shape] = programs;
}

}  // namespace meshplan
