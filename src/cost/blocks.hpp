// What one block costs one rank for one micro-batch, read off its operations. Costs add: a chunk of the
// pipeline costs the sum of its blocks.
#pragma once

#include <optional>
#include <utility>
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
  Bytes cached_casts;         // of weights, held until the forward pass ends although the block is recomputed
  Bytes placeholders;         // one tensor for each shape of weight, where gradients are added in place
  double viewed_weights = 0;  // of experts, whose grouped GEMMs keep a transposed view of them

  ops::Parameters parameters;
  ops::Parameters tied;  // its copy of the embedding table, which counts only on a later stage

  [[nodiscard]] Seconds time() const { return forward.total() + backward.total(); }
};

// A block is priced in two halves: up to its experts, and from them on. The first does not read how experts
// are spread. The second reads how many tokens a rank has, but not how CP and the micro-batch make them up.
// So a search shares each half among many layouts.
enum class Half : std::uint8_t { kFirst, kExperts };

struct HalfCost {
  BlockCost sums;     // as if nothing overlapped, and with GEMMs at their usual clock
  Seconds hot;        // on the tensor cores, in one forward and one backward pass
  Seconds computing;  // in all kernels
  Bytes live;         // what it keeps, whether recomputed or not
  Bytes peak;
  Bytes peak_logits;
};

BlockCost whole_block(const Job& job, const Layout& layout, const HalfCost& first, const HalfCost& experts);

// A block's operations, each priced in both directions. It reads only the layout's fields of Scope::kBlock
// (layout/fields.hpp).
class PricedBlock {
 public:
  struct Price {
    WorkCost forward;
    WorkCost backward;
    Seconds launch;  // of either pass
  };

  // The job and the layout must outlive it. With `only`, nothing may be asked about the other half.
  PricedBlock(const Job& job, const Layout& layout, const ops::BlockKind& kind,
              std::optional<Half> only = {});

  [[nodiscard]] const std::vector<ops::Operation>& operations() const { return described_.operations; }
  [[nodiscard]] std::vector<Price> prices() const;

  // None reads the layout's own kind of recompute. The embedding and the head are never recomputed.
  [[nodiscard]] std::vector<ops::Recomputation> recomputation(Recompute kind) const;
  [[nodiscard]] HalfCost half(Half which, Recompute kind) const;
  [[nodiscard]] BlockCost under(Recompute kind) const;

 private:
  [[nodiscard]] std::pair<std::size_t, std::size_t> range_of(Half which) const;
  void add_times(HalfCost& half, std::size_t i, const ops::Recomputation& plan) const;
  void add_lifetimes(HalfCost& half, const ops::Operation& operation, const ops::Recomputation& plan) const;
  void add_weights(BlockCost& block, const ops::Operation& operation) const;

  const Job& job_;
  const Layout& layout_;
  bool is_end_;
  ops::BlockOperations described_;
  std::size_t first_expert_;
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
