#include "overheads.hpp"

#include <algorithm>

#include "meshplan/cost/overlap.hpp"
#include "ops/documents.hpp"
#include "ops/rewrites/sharding.hpp"
#include "ops/state.hpp"

namespace meshplan::cost {
namespace {

class Loader {
 public:
  Loader(const Job& job, const Layout& layout, const BlockCost& block, std::vector<BlockOverhead>* itemised)
      : job_(job), layout_(layout), runtime_(job.stack.runtime), block_{block}, itemised_(itemised) {}

  LoadedBlock load(const ops::BlockKind& kind) && {
    if (layout_.pp > 1) block_.parameters.add(block_.tied);
    expose_unpaired_experts();
    wait_for_documents(kind);
    hold_state(kind);
    const ops::BlockStateOperations state =
        ops::block_state_operations(job_, layout_, block_.parameters, kind.is_end(), block_.offloaded);
    run_beside(state.forward, false);
    run_beside(state.backward, true);
    wait_for_launches();
    // No pass takes quite the same time twice. Where sends block, neighbouring stages meet after every one,
    // so each pays for the slower of the two and none can make up for it later.
    for (const bool backward : {false, true}) {
      if (layout_.pp > 1)
        add({"wait for the neighbouring stages", backward, Part::kPp,
             pass(backward).total() * runtime_.pp_jitter});
    }
    return block_;
  }

 private:
  TimeParts& pass(bool backward) { return backward ? block_.backward : block_.forward; }

  void add(const BlockOverhead& overhead) {
    pass(overhead.backward)[overhead.part] += overhead.added;
    if (itemised_ != nullptr && overhead.added > Seconds{}) itemised_->push_back(overhead);
  }

  // While a pipeline fills and drains, a micro-batch has no other whose compute could hide its exchanges.
  void expose_unpaired_experts() {
    const double unpaired = std::min(1.0, static_cast<double>(layout_.pp) / micro_batches(job_, layout_));
    for (const bool backward : {false, !job_.forward_only})
      add({"unpaired expert exchanges", backward, Part::kEp, block_.hidden_ep * unpaired / 2});
  }

  // A window makes every token's work alike.
  void wait_for_documents(const ops::BlockKind& kind) {
    if (job_.data.packing != Packing::kMasked || kind.is_end() || kind.layer.mixer.size("window", 0) > 0)
      return;
    const double share = ops::wait_for_documents(job_, layout_);
    for (const bool backward : {false, true})
      add({"wait for ranks with longer documents", backward, Part::kDp,
           pass(backward)[Part::kAttention] * share});
  }

  void hold_state(const ops::BlockKind& kind) {
    const ShardTraffic traffic = shard_traffic(job_, layout_);
    const StateSizes sizes = state_sizes(job_);
    if (traffic.reduces) block_.reducing = sizes.reduced * block_.parameters.trained().total();
    if (layout_.sharding == Sharding::kZero3 && traffic.gathers_forward) {
      block_.gathered = ops::gathered_weights(job_, block_.parameters);
      if (runtime_.keeps_gathered_experts && expert_shards(layout_) > 1)
        block_.kept += sizes.compute_weight * block_.viewed_weights;
    }
    if (layout_.offload != Offload::kActivations || kind.place != ops::Place::kLayer) return;
    // A layer's tensors leave during the next forward pass and return during the backward pass before its
    // own, so the GPU holds two layers' worth. Where only some layers' go, Transformer Engine spreads their
    // copies over all layers.
    block_.offloaded = block_.kept * offloaded_share(job_, layout_);
    block_.workspace += std::min(2 * block_.kept, block_.offloaded * job_.model.layers);
    block_.kept -= block_.offloaded;
  }

  // Kernels join the pass. Collectives and host copies each have a stream beside it: FSDP gathers the next
  // block's weights and reduces the last one's gradients while a block runs. The embedding has no compute to
  // speak of, so its traffic stands for the first gather and the last reduction, which are exposed.
  void run_beside(const ops::StateOperations& operations, bool backward) {
    if (operations.empty()) return;
    const Pricer pricer(job_, layout_);
    std::vector<WorkCost> costs;
    costs.reserve(operations.size());
    TimeParts traffic;
    for (const ops::StateOperation& operation : operations) {
      const WorkCost& cost = costs.emplace_back(pricer.of(operation.work));
      add({operation.name, backward, cost.compute_part, cost.compute});
      traffic[cost.traffic_part] += cost.traffic;
    }
    for (const Part stream : {Part::kDp, Part::kOffload}) {
      if (traffic[stream] == Seconds{}) continue;
      const double contention = stream == Part::kOffload
                                    ? runtime_.offload_contention
                                    : (layout_.dp_overlap ? runtime_.shard_contention : 1);
      const double share =
          exposed_beside(pass(backward).total(), traffic[stream], contention) / traffic[stream];
      for (std::size_t i = 0; i < costs.size(); ++i) {
        if (costs[i].traffic_part == stream)
          add({operations[i].name, backward, stream, costs[i].traffic * share});
      }
    }
  }

  // A lead won in a backward pass carries into the next forward one, unless the host stops there for a send.
  void wait_for_launches() {
    // Only DeepSpeed, which casts nothing, goes through its hooks for a group of one.
    const bool hooked = dense_shards(layout_) > 1 || !runtime_.casts_weights;
    if (hooked && shard_traffic(job_, layout_).gathers_forward) {
      const Seconds hooks =
          (runtime_.hook_time + runtime_.hook_time_per_rank * dense_shards(layout_)) * block_.hooked_modules;
      block_.host_forward += hooks;
      if (!job_.forward_only) block_.host_backward += hooks;
    }
    const Seconds host = block_.host_forward + block_.host_backward;
    if (host == Seconds{}) return;
    const Seconds together = layout_.pp > 1 ? Seconds{} : wait_for_host(block_.time(), host);
    for (const bool backward : {false, true}) {
      const Seconds own = backward ? block_.host_backward : block_.host_forward;
      add({"wait for the host", backward, Part::kHost,
           layout_.pp > 1 ? wait_for_host(pass(backward).total(), own) : together * (own / host)});
    }
  }

  const Job& job_;
  const Layout& layout_;
  const Runtime& runtime_;
  LoadedBlock block_;
  std::vector<BlockOverhead>* itemised_;
};

}  // namespace

LoadedBlock with_overheads(const Job& job, const Layout& layout, const ops::BlockKind& kind,
                           const BlockCost& block, std::vector<BlockOverhead>* itemised) {
  return Loader(job, layout, block, itemised).load(kind);
}

LoadedBlocks with_overheads(const Job& job, const Layout& layout, const ops::BlockRow& row,
                            const BlockCosts& costs, const LoadedBlocks* known) {
  LoadedBlocks loaded;
  loaded.plain.reserve(row.size());
  loaded.recomputed.reserve(row.size());
  for (std::size_t kind = 0; kind < row.size(); ++kind) {
    loaded.plain.push_back(known != nullptr ? known->plain[kind]
                                            : with_overheads(job, layout, row[kind], costs.plain[kind]));
    const bool alike = layout.recompute == Recompute::kNone || row[kind].is_end();
    loaded.recomputed.push_back(alike ? loaded.plain.back()
                                      : with_overheads(job, layout, row[kind], costs.recomputed[kind]));
  }
  return loaded;
}

}  // namespace meshplan::cost
