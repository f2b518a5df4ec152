// How a job is spread over its GPUs. Ranks are ordered tp, cp, dp, pp, fastest first; the experts fold onto
// the same GPUs in the order etp, ep, expert dp, pp.
#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "meshplan/core/names.hpp"

namespace meshplan {

enum class Schedule : std::uint8_t { kGpipe, kOneFOneB, kInterleaved, kZeroBubble, kDualPipe, kZeroBubble2p };
constexpr auto names_of(Schedule /*tag*/) {
  return Names<6>{"gpipe", "1f1b", "interleaved", "zero-bubble", "dualpipe", "zero-bubble-2p"};
}

enum class Sharding : std::uint8_t { kNone, kZero1, kZero2, kZero3 };
constexpr auto names_of(Sharding /*tag*/) { return Names<4>{"none", "zero1", "zero2", "zero3"}; }

enum class Recompute : std::uint8_t { kNone, kSelective, kMoe, kFull };
constexpr auto names_of(Recompute /*tag*/) { return Names<4>{"none", "selective", "moe", "full"}; }

// kParameters takes the shards of the weights and gradients to the host as well as the optimizer.
enum class Offload : std::uint8_t { kNone, kOptimizer, kActivations, kParameters };
constexpr auto names_of(Offload /*tag*/) {
  return Names<4>{"none", "optimizer", "activations", "parameters"};
}

enum class Dispatcher : std::uint8_t { kAllToAll, kDeepEp };
constexpr auto names_of(Dispatcher /*tag*/) { return Names<2>{"alltoall", "deepep"}; }

enum class CpComm : std::uint8_t { kRing, kAllGather, kAllToAll };
constexpr auto names_of(CpComm /*tag*/) { return Names<3>{"ring", "allgather", "a2a"}; }

// Every choice is made: nothing here means "default".
struct Layout {
  int tp = 1;
  int pp = 1;
  int vpp = 1;
  int cp = 1;
  int ep = 1;
  int etp = 1;
  int dp = 1;
  int micro_batch = 1;
  Schedule schedule = Schedule::kOneFOneB;
  Sharding sharding = Sharding::kNone;
  int shard_group = 1;  // ranks that one copy of the dense state is sharded over; dp * cp unless hybrid
  Recompute recompute = Recompute::kNone;
  int recompute_layers = 0;  // the first so many layers of each chunk; 0 with no recompute
  Offload offload = Offload::kNone;
  bool sequence_parallel = false;
  bool tp_overlap = false;
  bool dp_overlap = false;
  bool ep_overlap = false;
  bool cuda_graphs = false;
  Dispatcher dispatcher = Dispatcher::kAllToAll;
  CpComm cp_comm = CpComm::kRing;
  std::vector<int> stage_layers;  // pp * vpp counts, one per chunk in model order; chunk c is on rank c % pp
  int offload_layers = 0;         // the layers whose activations are offloaded, if any are; 0: all

  [[nodiscard]] int gpus() const { return tp * cp * dp * pp; }
  [[nodiscard]] int chunks() const { return pp * vpp; }
  [[nodiscard]] int expert_dp() const { return tp * cp * dp / (etp * ep); }

  auto operator<=>(const Layout&) const = default;
};

}  // namespace meshplan
