#include "cache.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cost/footprint.hpp"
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

cost::BlockCost block_cost(const Job& job, const Layout& layout, const SpaceCache::Halves& halves,
                           Recompute kind) {
  return cost::whole_block(job, layout, halves.first[kind], halves.second[kind]);
}

template <class... Numbers>
auto with_weights(const BlockWeights& weights, Numbers... numbers) {
  std::array<int, sizeof...(numbers) + std::tuple_size_v<BlockWeights>> key{numbers...};
  std::ranges::copy(weights, key.begin() + sizeof...(numbers));
  return key;
}

std::vector<Seconds> block_times_of(SpaceCache& cache, const Layout& slice) {
  const ops::BlockRow& row = cache.row();
  const auto sum = [&](const Layout& any, bool with_experts) {
    const Layout layout = without_autocast(any);
    Seconds time;
    for (std::size_t kind = 0; kind < row.size(); ++kind) {
      if (row[kind].place == ops::Place::kPrediction || cache.has_experts(kind) != with_experts) continue;
      time += block_cost(cache.space().job(), layout, cache.halves(layout, kind), Recompute::kNone).time() *
              row.all()[kind];
    }
    return time;
  };
  const Seconds shared = sum(slice, false);
  std::vector<Seconds> times;
  for (const Layout& node : cache.space().experts_of(slice))
    times.push_back(cache.space().may_be_valid(node) ? shared + sum(node, true) : Seconds(kNever));
  return times;
}

BlockSummary summarise_blocks(SpaceCache& cache, const Layout& experts) {
  const ops::BlockRow& row = cache.row();
  constexpr double kWaitWorthGraphs = 0.02;
  BlockSummary summary;
  Seconds waiting;
  for (std::size_t block = 0; block < row.size(); ++block) {
    const SpaceCache::Halves halves = cache.halves(experts, block);
    const cost::BlockCost plain = block_cost(cache.space().job(), experts, halves, Recompute::kNone);
    summary.times.whole[block] = plain.time();
    summary.times.forward[block] = plain.forward.total();
    waiting += (wait_for_host(plain.forward.total(), plain.host_forward) +
                wait_for_host(plain.backward.total(), plain.host_backward)) *
               row.all()[block];
    summary.parameters[block] = plain.parameters;
    for (const Recompute kind : all_of<Recompute>()) {
      BlockSummary::Recomputed& under = summary.under[kind];
      const cost::BlockCost again = kind == Recompute::kNone || row[block].is_end()
                                        ? plain
                                        : block_cost(cache.space().job(), experts, halves, kind);
      under.kept[block] = std::min(again.kept, plain.kept);
      under.workspace[block] = again.workspace;
      under.freed[block] = plain.kept - under.kept[block];
      under.added[block] = again.time() - summary.times.whole[block];
    }
  }
  summary.all_blocks = total_of(row.all(), summary.times.whole);
  summary.waits_for_host = waiting > kWaitWorthGraphs * summary.all_blocks;
  summary.weights = weights_of(row, summary.times.whole);
  return summary;
}

}  // namespace

BlockCostCache::BlockCostCache(SpaceCache& cache, const Layout& experts)
    : cache_(&cache), summary_(&cache.summary(experts)) {}

const ops::BlockRow& BlockCostCache::row() const { return cache_->row(); }

const cost::BlockCosts& BlockCostCache::of(const Job& job, const Layout& layout) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<cost::BlockCosts>& costs =
      costs_[(layout.cuda_graphs ? 1 : 0) + (ops::autocasts(job, layout) ? 2 : 0)][layout.recompute];
  if (costs) return *costs;
  costs = std::make_unique<cost::BlockCosts>();
  costs->plain.reserve(row().size());
  costs->recomputed.reserve(row().size());
  for (std::size_t kind = 0; kind < row().size(); ++kind) {
    const SpaceCache::Halves halves = cache_->halves(layout, kind);
    costs->plain.push_back(block_cost(job, layout, halves, Recompute::kNone));
    costs->recomputed.push_back(block_cost(job, layout, halves, layout.recompute));
  }
  return *costs;
}

const cost::LoadedBlocks& OverheadCache::of(const Layout& layout) {
  // An optimizer on the host changes no block, unless the shards go with it.
  const bool as_without = layout.offload == Offload::kOptimizer && !ops::offloads_shards(*job_, layout) &&
                          !job_->stack.runtime.flattens_gradients;
  auto& by_recompute = costs_[layout.cuda_graphs ? 1 : 0][as_without ? Offload::kNone : layout.offload];
  std::unique_ptr<cost::LoadedBlocks>& costs = by_recompute[layout.recompute];
  if (!costs) {
    costs = std::make_unique<cost::LoadedBlocks>(cost::with_overheads(
        *job_, layout, shared_->row(), shared_->of(*job_, layout), by_recompute[Recompute::kNone].get()));
  }
  return *costs;
}

// The lock is not held while a value is made; if two threads make the same one, the first to finish is kept.
template <class Map, class Make>
const Map::mapped_type& SpaceCache::remembered(Map& known, const Map::key_type& key, const Make& make) {
  {
    const std::shared_lock reading(mutex_);
    if (const auto found = known.find(key); found != known.end()) return found->second;
  }
  auto made = make();
  const std::scoped_lock writing(mutex_);
  return known.try_emplace(key, std::move(made)).first->second;
}

SpaceCache::SpaceCache(const Space& space) : space_(&space), row_(space.job().model) {
  for (std::size_t kind = 0; kind < row_.size(); ++kind) {
    has_experts_[kind] = row_[kind].has_experts();
    ops::Parameters own;
    for (const ops::Operation& operation : ops::training_operations(space.job(), {}, row_[kind]).operations) {
      if (!operation.weights.tied) operation.weights.add_to(own);
    }
    parameters_.add(own, row_.all()[kind]);
  }
}

const EnumMap<Recompute, cost::HalfCost>& SpaceCache::half(const Layout& l, std::size_t kind,
                                                           cost::Half which) {
  const Job& job = space_->job();
  const int common = std::gcd(l.cp, l.micro_batch);
  const auto key_with = [&](int cp, int micro_batch, auto choice, int ep, int etp) {
    return std::array{static_cast<int>(kind),
                      static_cast<int>(which),
                      l.tp,
                      l.sequence_parallel ? 1 : 0,
                      l.tp_overlap ? 1 : 0,
                      l.cuda_graphs ? 1 : 0,
                      ops::autocasts(job, l) ? 1 : 0,
                      cp,
                      micro_batch,
                      static_cast<int>(choice),
                      ep,
                      etp};
  };
  const auto key = which == cost::Half::kFirst
                       ? key_with(l.cp, l.micro_batch, l.cp_comm, 1, 1)
                       : key_with(l.cp / common, l.micro_batch / common, l.dispatcher, l.ep, l.etp);
  return remembered(halves_, key, [&] {
    const cost::PricedBlock priced(job, l, row_[kind], which);
    EnumMap<Recompute, cost::HalfCost> halves;
    for (const Recompute recompute : all_of<Recompute>()) halves[recompute] = priced.half(which, recompute);
    return halves;
  });
}

SpaceCache::Halves SpaceCache::halves(const Layout& layout, std::size_t kind) {
  static const EnumMap<Recompute, cost::HalfCost> kNothing;
  return {half(layout, kind, cost::Half::kFirst),
          has_experts(kind) ? half(layout, kind, cost::Half::kExperts) : kNothing};
}

const SpaceCache::StateRates& SpaceCache::state_rates(const Layout& sharded) {
  const Job& job = space_->job();
  const bool grow = ops::gradients_grow(job, sharded);
  const auto on_gpu = [&](const State& state) {
    return state.weights + state.optimizer + (grow ? Bytes{} : state.gradients);
  };
  const std::array key{static_cast<int>(sharded.sharding), dense_shards(sharded),
                       parameters_.expert() > 0 ? expert_shards(sharded) : 1, std::min(sharded.pp, 2),
                       grow ? 1 : 0};
  return remembered(state_rates_, key, [&] {
    const Layout offloading = with(sharded, MemorySaving{Offload::kOptimizer});
    StateRates rates;
    parameters_.for_each([&](ops::ParameterGroup group, double /*count*/) {
      ops::Parameters one;
      one.add(group, 1);
      const State after = cost::standing_state(job, offloading, one);
      rates.push_back({group,
                       {on_gpu(cost::standing_state(job, sharded, one)), on_gpu(after), after.host,
                        cost::host_update_time(job, offloading, one)}});
    });
    return rates;
  });
}

const cost::StepCost& SpaceCache::least_step_cost(const Layout& l, const ops::Parameters& parameters,
                                                  double first_block) {
  using Degrees = std::array<int, 10>;
  struct Key {
    Degrees degrees;
    ops::Parameters parameters;
  };
  const Key key{{l.tp, l.pp, l.cp, l.ep, l.etp, static_cast<int>(l.sharding), l.shard_group,
                 static_cast<int>(l.offload), l.dp_overlap ? 1 : 0},
                parameters};
  return remembered(step_costs_, std::bit_cast<decltype(step_costs_)::key_type>(key),
                    [&] { return cost::step_cost(space_->job(), l, {parameters, first_block}); });
}

const std::vector<Seconds>& SpaceCache::block_times(const Layout& slice) {
  return remembered(block_times_, slice, [&] { return block_times_of(*this, slice); });
}

const BlockSummary& SpaceCache::summary(const Layout& experts) {
  return remembered(summary_, key_for(Scope::kBlock, experts),
                    [&] { return summarise_blocks(*this, without_autocast(experts)); });
}

const Splits& SpaceCache::splits(const PipelineShape& shape, const BlockWeights& weights) {
  return remembered(splits_, with_weights(weights, shape.pp, shape.vpp),
                    [&] { return splits_to_try(*space_, row_, weights, shape.pp, shape.vpp); });
}

const SplitFacts& SpaceCache::facts(const PipelineShape& shape, const std::vector<int>& stage_layers) {
  std::vector<int> key = stage_layers;
  key.insert(key.end(), {static_cast<int>(shape.schedule), shape.pp, shape.micro_batches});
  return remembered(facts_, key, [&] { return facts_of(*this, shape, stage_layers); });
}

const WarmUp& SpaceCache::warm_up(const PipelineShape& shape, int rank) {
  return remembered(warm_ups_,
                    {static_cast<int>(shape.schedule), shape.pp, shape.vpp, shape.micro_batches, rank},
                    [&] { return warm_up_of(shape, rank); });
}

const std::vector<ScheduleCounts>& SpaceCache::schedules(const Layout& stages, const BlockWeights& weights) {
  return remembered(schedules_, with_weights(weights, stages.pp, micro_batches(space_->job(), stages)),
                    [&] { return count_schedules(*this, stages, weights); });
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
