// The functions of meshplan/cost/ and meshplan/simulate/pipeline.hpp whose types the engine no longer uses.
#include "convert.hpp"
#include "meshplan/cost/data_parallel.hpp"
#include "meshplan/cost/operation_cost.hpp"
#include "ops/rewrites/sharding.hpp"
#include "train/simulate/stages.hpp"

namespace meshplan {
namespace {

// The host's wait for the experts' token counts was never part of an operation's cost.
PassCost pass_cost(const cost::WorkCost& work) {
  return {work.compute_part == Part::kHost ? Seconds{} : work.compute, work.traffic, work.exposed};
}

Seconds traffic_of(const Job& job, const Layout& layout, const ops::StateOperations& collectives) {
  Seconds traffic;
  for (const ops::StateOperation& each : collectives)
    traffic += cost::Pricer(job, layout).of(each.work).traffic;
  return traffic;
}

}  // namespace

std::vector<OperationCost> operation_costs(const Job& job, const Layout& layout,
                                           const std::vector<Operation>& operations) {
  const cost::Pricer pricer(job, layout);
  std::vector<OperationCost> costs;
  for (const Operation& each : operations) {
    const ops::Operation operation = compat::current(each);
    const cost::WorkCost forward = pricer.of(operation.work);
    const cost::WorkCost backward =
        job.forward_only ? cost::WorkCost{} : pricer.of(ops::backward_of(operation));
    costs.push_back({forward.compute_part == Part::kHost ? Part::kMemoryBound : forward.compute_part,
                     forward.traffic_part, pass_cost(forward), pass_cost(backward),
                     backward.weight_gradient});
  }
  return costs;
}

Seconds pass_time(const Job& job, Bytes moved) { return cost::pass_time(job, moved); }

Seconds traffic_time(const Job& job, const Group& group, Collective op, Bytes size) {
  return cost::traffic_time(job, group, op, size);
}

Seconds transfer_time(const Job& job, const Group& group, int from, int to, Bytes size) {
  return cost::transfer_time(job, group, from, to, size);
}

EnumMap<Recompute, BlockCost> costs_by_recompute(const Job& job, const Layout& layout, Block block) {
  const cost::PricedBlock priced(job, layout, compat::kind_of(job.model, block));
  EnumMap<Recompute, BlockCost> costs;
  for (const Recompute kind : all_of<Recompute>())
    costs[kind] = compat::released(job, cost::LoadedBlock{priced.under(kind)});
  return costs;
}

BlockCost plain_cost(const Job& job, const Layout& layout, Block block) {
  return costs_by_recompute(job, layout, block)[Recompute::kNone];
}

BlockCosts block_costs(const Job& job, const Layout& layout) {
  BlockCosts costs;
  for (const Block block : compat::blocks_of(job.model, ops::BlockRow(job.model))) {
    const EnumMap<Recompute, BlockCost> each = costs_by_recompute(job, layout, block);
    costs.plain[block] = each[Recompute::kNone];
    costs.recomputed[block] = each[layout.recompute];
  }
  return costs;
}

BlockCosts costs_in_place(const Job& job, const Layout& layout, const BlockCosts& costs) {
  BlockCosts loaded = costs;
  for (const Block block : compat::blocks_of(job.model, ops::BlockRow(job.model))) {
    for (BlockCost* each : {&loaded.plain[block], &loaded.recomputed[block]})
      *each = compat::released(
          job, cost::with_overheads(job, layout, compat::kind_of(job.model, block), compat::current(*each)));
  }
  return loaded;
}

Pipeline build_pipeline(const Job& job, const Layout& layout, const BlockCosts& placed) {
  const ops::BlockRow row(job.model);
  cost::LoadedBlocks loaded;
  for (const Block block : compat::blocks_of(job.model, row)) {
    loaded.plain.push_back(compat::current(placed.plain[block]));
    loaded.recomputed.push_back(compat::current(placed.recomputed[block]));
  }
  return assemble_pipeline(job, layout, row, loaded);
}

Seconds gather_time(const Job& job, const Layout& layout, const Parameters& parameters) {
  ops::StateOperations collectives;
  ops::add_gather(collectives, job, layout, compat::current(parameters));
  return traffic_of(job, layout, collectives);
}

Seconds scatter_time(const Job& job, const Layout& layout, const Parameters& parameters) {
  ops::StateOperations collectives;
  ops::add_reduction(collectives, job, layout, compat::current(parameters));
  return traffic_of(job, layout, collectives);
}

StepWork step_work(const Job& job, const Layout& layout, const RankLoad& load) {
  const auto [flush, update] = cost::step_cost(
      job, layout,
      {compat::current(load.parameters), load.first_block, load.forward_window, load.backward_window});
  return {flush, update};
}

}  // namespace meshplan
