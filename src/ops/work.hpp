// What a GPU is asked to do, in one direction. Sizes are physical: the shapes of the kernels, and the least
// bytes that they must move. What real kernels take beyond that is for `cost` to say.
#pragma once

#include <cstdint>
#include <variant>

#include "meshplan/hardware/kernel_shapes.hpp"
#include "meshplan/layout/collective.hpp"
#include "meshplan/layout/placement.hpp"
#include "meshplan/workload/part.hpp"

namespace meshplan::ops {

// A memory-bound kernel, or several that share the bytes equally. One that moves nothing does not run.
struct MemoryPass {
  // Kernels of one class miss the ideal by the same factor.
  enum class Class : std::uint8_t { kCopy, kElementwise, kScores, kCast, kPermutation, kRingMerge, kScan };

  Bytes moved;
  Bytes moved_backward;  // by its gradient's kernel
  Class kind = Class::kCopy;
  int kernels = 1;
};

// Tensor parallelism splits a weight by columns, whose input every rank needs, or by rows, whose partial
// outputs must be summed (Shoeybi et al. 2019; with sequence parallelism, Korthikanti et al. 2022).
enum class Split : std::uint8_t { kNone, kColumns, kRows };

// A GEMM, grouped or not, with the TP traffic that is tied to it.
struct Matmul {
  Gemm gemm;
  bool accumulates = false;  // its weight's gradient is added into an FP32 buffer
  Split split = Split::kNone;
  Bytes gathered;          // the whole tensor that is all-gathered for it: input (columns) or gradient (rows)
  Bytes summed;            // the whole tensor that is reduced after it: gradient (columns) or output (rows)
  bool sliceable = false;  // tp_overlap may pipeline it with that traffic

  [[nodiscard]] Gemm input_gradient() const;
  [[nodiscard]] Gemm weight_gradient() const;
};

struct MatmulGradients {
  Matmul of;
  bool of_weight = true;  // as well as of the input
};

// Fused attention: `local`, then `remote` so many times. On a CP ring, that is once for each other rank's
// keys and values, which arrive as `ring_message`.
struct FusedAttention {
  Attention local;
  Attention remote;
  int remote_steps = 0;
  Bytes ring_message;
  bool backward = false;
};

// torchtitan's chunked loss; other stacks' are alike.
inline constexpr double kLossChunks = 8;

// The loss, or its gradient. Implementations differ too much for a count of bytes to be physical.
struct CrossEntropy {
  double logits = 0;
  Bytes given;  // the output layer's own logits
  Loss kind = Loss::kPlain;
  double chunks = kLossChunks;
};

// A collective. The backward pass runs its transpose.
struct Exchange {
  Collective op = Collective::kAllGather;
  Group group;
  Bytes size;
  Part part = Part::kTp;
  bool in_forward = true;
  bool in_backward = true;
  double buckets = 1;  // calls that share `size`
};

// Tokens going to their experts or coming back.
struct ExpertExchange {
  double tokens = 0;  // before each is copied top_k times
  Bytes token_size;
  bool waits_for_counts = false;  // the host must read the experts' token counts first
  Bytes received;                 // as a tensor of its own; none without EP
};

// A memory-bound kernel over weights, gradients or optimizer state.
struct StatePass {
  Bytes copied;
  Bytes cast;          // to a quantised format
  Bytes updated;       // by the optimizer
  double staged = 0;   // elements that go through one of FSDP's three copies into or out of its buffers
  double cleared = 0;  // parameters whose standing buffers are zeroed
  double requantised =
      0;  // parameters whose moments are looked up in a code book, and searched for in it again
};

// One GEMM after another, of an optimizer's step.
struct MatmulSeries {
  Gemm gemm;
  double times = 0;
};

// Over the link between a GPU and its host.
struct HostCopy {
  Bytes size;
};

// An optimizer that runs on the host's CPU.
struct HostUpdate {
  Bytes moved;
};

using Work = std::variant<MemoryPass, Matmul, MatmulGradients, FusedAttention, CrossEntropy, Exchange,
                          ExpertExchange, StatePass, HostCopy, HostUpdate, MatmulSeries>;

}  // namespace meshplan::ops
