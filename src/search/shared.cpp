#include "shared.hpp"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <utility>

#include "goal.hpp"
#include "meshplan/cost/overlap.hpp"
#include "meshplan/simulate/pipeline.hpp"

namespace meshplan {
namespace {

// Only the MoE layers are priced anew for each node, and one pricing serves with and without ep_overlap.
std::vector<Seconds> block_times_of(const Space& space, const BlockRow& row, const Layout& slice) {
  struct Sum {
    Seconds time;
    Seconds hidden;
  };
  const auto sum = [&](const Layout& layout, std::initializer_list<Block> blocks) {
    Sum total;
    for (const Block block : blocks) {
      if (row.all()[block] == 0) continue;
      const BlockCost cost = plain_cost(space.job(), layout, block);
      total = {total.time + time_of(cost) * row.all()[block],
               total.hidden + cost.hidden_ep * row.all()[block]};
    }
    return total;
  };

  const Seconds shared =
      sum(slice, {Block::kEmbedding, Block::kDense, Block::kDenseWindowed, Block::kHead}).time;
  std::vector<Seconds> times;
  std::optional<Layout> priced;
  Sum layers;
  for (Layout& node : space.experts_of(slice)) {
    if (!space.may_be_valid(node)) {
      times.emplace_back(kNever);
      continue;
    }
    const bool overlaps = std::exchange(node.ep_overlap, node.ep > 1);
    if (node != priced) layers = sum(node, {Block::kMoe, Block::kMoeWindowed});
    priced = node;
    times.push_back(shared + layers.time + (overlaps ? Seconds{} : layers.hidden));
  }
  return times;
}

BlockFigures figures_of(const Job& job, const Layout& experts, const BlockRow& row) {
  constexpr double kWaitWorthGraphs = 0.02;
  BlockFigures figures;
  Seconds waiting;
  for (BlockFigures::Saving& saving : figures.under.values) saving.least_added = Seconds(kNever);
  for (const Block block : all_of<Block>()) {
    if (row.all()[block] == 0) continue;
    const EnumMap<Recompute, BlockCost> costs = costs_by_recompute(job, experts, block);
    const BlockCost& plain = costs[Recompute::kNone];
    figures.times.whole[block] = time_of(plain);
    figures.times.forward[block] = plain.forward.total();
    waiting += (wait_for_host(plain.forward.total(), plain.host_forward) +
                wait_for_host(plain.backward.total(), plain.host_backward)) *
               row.all()[block];
    figures.parameters[block] = plain.parameters;
    for (const Recompute kind : all_of<Recompute>()) {
      BlockFigures::Saving& saving = figures.under[kind];
      saving.kept[block] = costs[kind].kept;
      if (!is_layer(block)) continue;
      saving.most_freed = std::max(saving.most_freed, plain.kept - costs[kind].kept);
      saving.least_added = std::min(saving.least_added, time_of(costs[kind]) - figures.times.whole[block]);
    }
  }
  figures.all_blocks = total_of(row.all(), figures.times.whole);
  figures.waits_for_host = waiting > kWaitWorthGraphs * figures.all_blocks;
  figures.weights = weights_of(row, figures.times.whole);
  return figures;
}

}  // namespace

const BlockCosts& SharedCosts::of(const Job& job, const Layout& layout) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<BlockCosts>& costs = costs_[layout.cuda_graphs ? 1 : 0][layout.recompute];
  if (!costs) costs = std::make_unique<BlockCosts>(block_costs(job, layout));
  return *costs;
}

const BlockCosts& PlacedCosts::of(const Layout& layout) {
  std::unique_ptr<BlockCosts>& costs = costs_[layout.cuda_graphs ? 1 : 0][layout.offload][layout.recompute];
  if (!costs) costs = std::make_unique<BlockCosts>(costs_in_place(*job_, layout, shared_->of(*job_, layout)));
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

const std::vector<Seconds>& SpaceCache::block_times(const Layout& slice) {
  return remembered(block_times_, slice, [&] { return block_times_of(*space_, row_, slice); });
}

const BlockFigures& SpaceCache::figures(const Layout& experts) {
  return remembered(figures_, experts, [&] { return figures_of(space_->job(), experts, row_); });
}

const std::vector<Outline>& SpaceCache::outlines(const Layout& stages, const BlockWeights& weights) {
  const OutlineKey key{stages.pp, micro_batches(space_->job(), stages), weights.values};
  return remembered(outlines_, key, [&] { return outlines_of(*space_, stages, row_, weights); });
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
