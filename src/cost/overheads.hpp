// What a block pays for the layout around it: the operations on its state (ops/rewrites/sharding.hpp), which
// run beside its own, and its waits for the host and for neighbouring stages. All of it only adds.
#pragma once

#include <string_view>
#include <vector>

#include "blocks.hpp"

namespace meshplan::cost {

// A block with its overheads.
struct LoadedBlock : BlockCost {
  Bytes gathered;   // its weights, while it runs
  Bytes reducing;   // its gradients, until the block before it has run too
  Bytes offloaded;  // what it keeps in host memory
};
using LoadedBlocks = ByKind<LoadedBlock>;

// One overhead, for a trace.
struct BlockOverhead {
  std::string_view name;
  bool backward = false;
  Part part = Part::kHost;
  Seconds added;
};

// Neither reads the layout's fields of Scope::kPipeline (layout/fields.hpp). `itemised` may be null.
LoadedBlock with_overheads(const Job& job, const Layout& layout, const ops::BlockKind& kind,
                           const BlockCost& block, std::vector<BlockOverhead>* itemised = nullptr);
// `known` may be the result under another kind of recompute.
LoadedBlocks with_overheads(const Job& job, const Layout& layout, const ops::BlockRow& row,
                            const BlockCosts& costs, const LoadedBlocks* known = nullptr);

// Of each layer's activations, under `offload: activations`.
inline double offloaded_share(const Job& job, const Layout& layout) {
  return layout.offload_layers > 0 ? static_cast<double>(layout.offload_layers) / job.model.layers : 1;
}

// A floor: a layer that offloads its activations takes at least as long as they do to cross to the host and
// back.
inline Seconds least_time_offloading(const Job& job, Bytes kept) {
  return 2 * (kept / job.cluster.host_bandwidth);
}

// What each pass of a chunk loses to the sends that start and end it.
inline Seconds send_stall(const Job& job, Seconds received, Seconds sent) {
  return (sent + received) / 2 * job.stack.runtime.pp_contention;
}

}  // namespace meshplan::cost
