// What one block costs one rank for one micro-batch, read off its operations. Costs add: a chunk of the
// pipeline costs the sum of its blocks.
#pragma once

#include <span>
#include <vector>

#include "ops/blocks.hpp"
#include "ops/rewrites/recompute.hpp"
#include "pricer.hpp"

namespace meshplan::cost {

struct BlockCost {
  TimeParts forward;
  TimeParts backward;       // with any recomputation, and with the weight gradients
  Seconds weight_gradient;  // the GEMM time of `backward` that a schedule may put off
  Seconds host_forward;     // the CPU's time to launch each pass
  Seconds host_backward;
  double hooked_modules = 0;  // calls of modules that have weights, as a mean of the two passes
  Seconds hidden_ep;          // the EP traffic that ep_overlap hides behind another micro-batch

  Bytes kept;                      // from the forward pass until the backward pass
  Bytes kept_for_weight_gradient;  // from the input gradient until a weight gradient that was put off
  Bytes workspace;                 // the most that it needs on top of `kept` while it runs
  Bytes kept_logits;               // the shares of `kept` and `workspace` that have the vocabulary's size
  Bytes workspace_logits;
  Bytes cached_casts;  // of weights, held until the forward pass ends although the block is recomputed
  Bytes placeholders;  // one tensor for each shape of weight, where gradients are added in place
  double viewed_weights = 0;  // of experts, whose grouped GEMMs keep a transposed view of them

  ops::Parameters parameters;
  ops::Parameters tied;  // its copy of the embedding table, which counts only on a later stage

  [[nodiscard]] Seconds time() const { return forward.total() + backward.total(); }
};

// A block's operations, each priced in both directions. It reads only the layout's fields of Scope::kBlock
// (layout/fields.hpp), so a search can share it between candidates.
class PricedBlock {
 public:
  struct Price {
    WorkCost forward;
    WorkCost backward;
    Seconds launch;  // of either pass
  };

  // The job and the layout must outlive it. `known` is `before_experts()` under a layout that differs only in
  // how it spreads experts.
  PricedBlock(const Job& job, const Layout& layout, const ops::BlockKind& kind,
              std::span<const Price> known = {});

  [[nodiscard]] std::vector<Price> before_experts() const;

  [[nodiscard]] const std::vector<ops::Operation>& operations() const { return described_.operations; }
  [[nodiscard]] const std::vector<Price>& prices() const { return prices_; }

  // Neither reads the layout's own kind of recompute. The embedding and the head are never recomputed.
  [[nodiscard]] std::vector<ops::Recomputation> recomputation(Recompute kind) const;
  [[nodiscard]] BlockCost under(Recompute kind) const;

 private:
  [[nodiscard]] Price price_of(const Pricer& pricer, const ops::Operation& operation) const;
  void add_times(BlockCost& block, const std::vector<ops::Recomputation>& plan) const;
  void add_lifetimes(BlockCost& block, const std::vector<ops::Recomputation>& plan) const;
  void add_weights(BlockCost& block) const;

  const Job& job_;
  const Layout& layout_;
  bool is_end_;
  ops::BlockOperations described_;
  std::vector<Price> prices_;
};

// One for each kind of block in a row.
template <class Cost>
struct ByKind {
  std::vector<Cost> plain;
  std::vector<Cost> recomputed;  // under the layout's kind of recompute

  [[nodiscard]] const Cost& of(std::size_t kind, bool is_recomputed) const {
    return (is_recomputed ? recomputed : plain)[kind];
  }
};
using BlockCosts = ByKind<BlockCost>;

BlockCosts price_blocks(const Job& job, const Layout& layout, const ops::BlockRow& row);

}  // namespace meshplan::cost
