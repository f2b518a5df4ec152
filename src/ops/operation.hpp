// The one description of a block: the operations that one rank runs for one batch, in forward order. FLOPs,
// time, memory and traces are all read off this list, and the backward pass is derived from it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "parameters.hpp"
#include "work.hpp"

namespace meshplan::ops {

// What an operation is to a recompute policy.
enum class Role : std::uint8_t { kOther, kNorm, kAttentionCore, kLatentExpansion, kExpertActivation };

// What an operation leaves for the backward pass.
struct Kept {
  Bytes for_input;  // needed to carry the gradient further back
  Bytes
      for_weight;  // needed only for a weight's gradient: its own, or else that of the linear layers it feeds
  double unsharded = 0;  // elements of the hidden states, of which some stacks keep a further copy
  Bytes cast;  // autocast's copy of a weight, which its cache also holds until the forward pass ends

  [[nodiscard]] Bytes total() const { return for_input + for_weight + cast; }
};

// The parameters that an operation owns.
struct Weights {
  double matrix = 0;
  double other = 0;  // biases, norms, routers and the vocabulary's tables
  bool expert = false;
  bool frozen = false;
  bool tied = false;           // they are the embedding table, which a later stage holds a copy of
  double orthogonalising = 0;  // FLOPs of one Newton-Schulz iteration on the whole matrices, across TP ranks

  [[nodiscard]] double count() const { return matrix + other; }
  void scale(double times) {
    matrix *= times;
    other *= times;
    orthogonalising *= times;
  }
  void add_to(Parameters& parameters) const {
    parameters.add({expert, true, frozen}, matrix);
    parameters.add({expert, false, frozen}, other);
    if (!frozen) parameters.add_orthogonalising(expert, orthogonalising);
  }
};

// The host's calls in each pass, by what they cost it.
struct Launches {
  double modules = 1;
  double casts = 0;
  double experts = 0;
  double routers = 0;
};

struct Operation {
  std::string_view name;
  Work work;
  Kept kept;
  Bytes scratch;  // live during its own backward pass, beside what earlier operations keep
  Weights weights;
  Launches launches;
  Role role = Role::kOther;
  bool shares_input = false;  // with the linear layer before it
  bool in_expert_block = false;
  bool routed = false;        // its shape depends on the routing, so no CUDA graph holds it
  bool logits = false;        // its tensors have the size of the vocabulary
  bool forward_only = false;  // no gradient passes through it
};

struct BlockOperations {
  Bytes input;  // kept under every kind of recompute
  std::vector<Operation> operations;
};

// The work that carries the gradient back through an operation, and gives that of its weights unless they are
// frozen.
Work backward_of(const Operation& operation);

// Of a GEMM or of fused attention; 0 for all else.
Flops forward_flops(const Operation& operation);

}  // namespace meshplan::ops
