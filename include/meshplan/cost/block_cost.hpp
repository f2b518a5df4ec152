// What one block costs one rank for one micro-batch, read off its operations. Costs add: a chunk of the
// pipeline costs the sum of its blocks.
//
// This is version 1's view of the engine. It is exact for models whose layers `Block` can name, and throws
// InputError for others.
#pragma once

#include "meshplan/layout/job.hpp"
#include "meshplan/workload/blocks.hpp"
#include "meshplan/workload/parameters.hpp"
#include "meshplan/workload/part.hpp"

namespace meshplan {

struct BlockCost {
  TimeParts forward;
  TimeParts backward;       // with any recomputation, and with the weight gradients
  Seconds weight_gradient;  // the GEMM time of `backward` that a schedule may put off
  Seconds host_forward;     // the CPU's time to launch each pass
  Seconds host_backward;
  Seconds hidden_ep;  // the EP traffic that ep_overlap hides behind another micro-batch

  Bytes kept;                      // from the forward pass until the backward pass
  Bytes kept_for_weight_gradient;  // from the input gradient until a weight gradient that was put off
  Bytes workspace;                 // the most that it needs on top of `kept` while it runs
  Bytes kept_logits;               // the shares of `kept` and `workspace` that have the vocabulary's size
  Bytes workspace_logits;
  Bytes placeholders;  // one tensor for each shape of weight, where gradients are added in place

  Parameters parameters;
  double tied_parameters = 0;  // its copy of the embedding table, which counts only on a later stage

  // Set by costs_in_place.
  Bytes gathered;   // its weights, while it runs
  Bytes reducing;   // its gradients, until the block before it has run too
  Bytes offloaded;  // what it keeps in host memory
};

struct BlockCosts {
  EnumMap<Block, BlockCost> plain;
  EnumMap<Block, BlockCost> recomputed;  // under the layout's kind of recompute
};

// Reads only tp, cp, ep, etp, micro_batch, recompute, sequence_parallel, tp_overlap, ep_overlap, cuda_graphs,
// dispatcher and cp_comm of the layout, so a search can share the result between candidates.
BlockCosts block_costs(const Job& job, const Layout& layout);

// One block alone: with no recompute, or under each kind of it. Neither reads the layout's own kind.
BlockCost plain_cost(const Job& job, const Layout& layout, Block block);
EnumMap<Recompute, BlockCost> costs_by_recompute(const Job& job, const Layout& layout, Block block);

}  // namespace meshplan
