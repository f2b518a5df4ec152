// The one description of a block: the operations that one rank runs for one micro-batch, in forward order.
// FLOPs, time, memory and traces are all read off this list.
//
// This is version 1's view of the engine. It is exact for models whose layers `Block` can name, and throws
// InputError for others.
#pragma once

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "meshplan/hardware/kernel_shapes.hpp"
#include "meshplan/layout/collective.hpp"
#include "meshplan/layout/job.hpp"
#include "meshplan/layout/placement.hpp"
#include "meshplan/workload/blocks.hpp"
#include "meshplan/workload/parameters.hpp"
#include "meshplan/workload/part.hpp"

namespace meshplan {

// Tensor parallelism splits a weight by columns, whose input every rank needs, or by rows, whose partial
// outputs must be summed (Shoeybi et al. 2019; with sequence parallelism, Korthikanti et al. 2022).
enum class Split : std::uint8_t { kNone, kColumns, kRows };

// A GEMM, grouped or not, with its two gradient GEMMs and the TP traffic that is tied to them.
struct Product {
  Gemm forward;
  bool accumulates = false;  // its second gradient is added into an FP32 buffer
  Split split = Split::kNone;
  Bytes gathered;          // the whole tensor that is all-gathered for it: input (columns) or gradient (rows)
  Bytes summed;            // the whole tensor that is reduced after it: gradient (columns) or output (rows)
  bool sliceable = false;  // tp_overlap may pipeline it with that traffic

  [[nodiscard]] Gemm input_gradient() const;
  [[nodiscard]] Gemm weight_gradient() const;
};

// Fused attention: `local`, then `remote` so many times. On a CP ring, that is once for each other rank's
// keys and values, which arrive as `ring_message`.
struct FusedAttention {
  Attention local;
  Attention remote;
  int remote_steps = 0;
  Bytes ring_message;
};

// Memory-bound kernels, by the bytes that they read and write.
struct MemoryPass {
  Bytes forward;
  Bytes backward;
  int kernels = 1;  // in each direction that moves anything
};

// A collective that the next operation waits for. The backward pass runs its transpose.
struct Exchange {
  Collective op = Collective::kAllGather;
  Group group;
  Bytes size;
  Part part = Part::kTp;
  bool in_forward = true;
  bool in_backward = true;
};

// Tokens going to their experts or coming back.
struct ExpertExchange {
  double tokens = 0;  // before each is copied top_k times
  Bytes token_size;
  bool waits_for_counts = false;  // the host must read the experts' token counts first
};

// What an operation is to a recompute policy.
enum class Role : std::uint8_t { kOther, kNorm, kAttentionCore, kLatentExpansion, kExpertActivation };

struct Operation {
  std::string_view name;
  std::variant<Product, FusedAttention, MemoryPass, Exchange, ExpertExchange> work;
  Bytes kept;     // what it makes that the backward pass needs
  Bytes scratch;  // live during its own backward pass, beside what earlier operations keep
  Parameters parameters;
  double launches = 1;  // calls by the host in each pass
  Role role = Role::kOther;
  bool in_expert_block = false;
  bool routed = false;  // its shape depends on the routing, so no CUDA graph holds it
  bool logits = false;  // its tensors have the size of the vocabulary
  bool tied = false;    // its parameters are the embedding table, which a later stage holds a copy of
};

struct BlockOperations {
  Bytes input;  // kept under every kind of recompute
  std::vector<Operation> operations;
};

BlockOperations operations_of(const Job& job, const Layout& layout, Block block);

// How many of each block the model has.
EnumMap<Block, int> count_blocks(const Model& model);

// One micro-batch's hidden states, as one rank sends them to the next stage.
Bytes stage_message(const Job& job, const Layout& layout);

// The rows of the output layer, over all TP ranks.
std::int64_t padded_vocab(const Job& job, int tp);

// One step's forward and backward FLOPs, with causal attention halved and no padding or recomputation.
Flops model_flops(const Job& job);

}  // namespace meshplan
