// What a stack can launch, as data. A job with its layout has a set of traits; a stack lacks some traits, and
// refuses some in combination. docs/stacks.md has the file format.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "meshplan/core/precision.hpp"
#include "meshplan/layout/layout.hpp"

namespace meshplan {

struct Node;

enum class Trait : std::uint8_t {
  // A degree above 1.
  kTp,
  kPp,
  kVpp,
  kCp,
  kEp,
  kEtp,
  // A switch that is on, where it has something to act on.
  kSequenceParallel,
  kTpOverlap,
  kDpOverlap,
  kEpOverlap,
  kCudaGraphs,
  // What only some stacks allow.
  kHybridSharding,
  kShardGroupInsideCp,
  kPartialRecompute,
  kShortPipeline,
  kReplicatedKvHeads,
  kReplicatedCpKvHeads,
  kUnevenFfn,
  kUnalignedFp8,
  kLongerPositions,
  // Facts about the job, for use in combinations.
  kExperts,
  kExpertBiases,
  kTiedEmbeddings,
  kSlidingWindow,
  kMla,
  kMtp,
  kSeveralMtpLayers,
  kUnfusedAttention,
  kHalfMoments,
};
constexpr auto names_of(Trait /*tag*/) {
  return Names<29>{"tp",
                   "pp",
                   "vpp",
                   "cp",
                   "ep",
                   "etp",
                   "sequence_parallel",
                   "tp_overlap",
                   "dp_overlap",
                   "ep_overlap",
                   "cuda_graphs",
                   "hybrid_sharding",
                   "shard_group_inside_cp",
                   "partial_recompute",
                   "short_pipeline",
                   "replicated_kv_heads",
                   "replicated_cp_kv_heads",
                   "uneven_ffn",
                   "unaligned_fp8",
                   "longer_positions",
                   "experts",
                   "expert_biases",
                   "tied_embeddings",
                   "sliding_window",
                   "mla",
                   "mtp",
                   "several_mtp_layers",
                   "unfused_attention",
                   "half_moments"};
}

// One bit for each Trait, then one for each value of each choice.
using Traits = std::uint64_t;

constexpr std::size_t first_bit(Trait /*tag*/) { return 0; }
constexpr std::size_t first_bit(Schedule /*tag*/) { return kCountOf<Trait>; }
constexpr std::size_t first_bit(Sharding /*tag*/) { return first_bit(Schedule{}) + kCountOf<Schedule>; }
constexpr std::size_t first_bit(Recompute /*tag*/) { return first_bit(Sharding{}) + kCountOf<Sharding>; }
constexpr std::size_t first_bit(Offload /*tag*/) { return first_bit(Recompute{}) + kCountOf<Recompute>; }
constexpr std::size_t first_bit(Dispatcher /*tag*/) { return first_bit(Offload{}) + kCountOf<Offload>; }
constexpr std::size_t first_bit(CpComm /*tag*/) { return first_bit(Dispatcher{}) + kCountOf<Dispatcher>; }
constexpr std::size_t first_bit(Precision /*tag*/) { return first_bit(CpComm{}) + kCountOf<CpComm>; }
static_assert(first_bit(Precision{}) + kCountOf<Precision> <= 64);

template <class Enum>
constexpr Traits trait(Enum value, bool holds = true) {
  return static_cast<Traits>(holds) << (first_bit(value) + static_cast<std::size_t>(value));
}

// "tp_overlap or sharding zero3": each trait of the set, joined by `separator`.
std::string describe(Traits traits, const std::string& separator);

// The splits that a stack can express: any at all, any with no empty chunk, those whose chunks differ by one
// layer at most, or only equal chunks.
enum class StageSplit : std::uint8_t { kAny, kNonEmpty, kBalanced, kEven };
constexpr auto names_of(StageSplit /*tag*/) { return Names<4>{"any", "non-empty", "balanced", "even"}; }

// That a fact about the job or its layout has one of these values: "architecture volta/ampere".
struct Condition {
  std::size_t fact = 0;
  std::vector<std::string> values;

  bool operator==(const Condition&) const = default;
};

// Where all of `when` hold, one of `needs` must (if any are named) and none of `excludes` may. The switches
// in `ignores` are accepted there, but do nothing.
struct Combination {
  Traits when = 0;
  Traits needs = 0;
  Traits excludes = 0;
  Traits ignores = 0;
  std::vector<Condition> when_facts{}, needs_facts{}, excludes_facts{};
  std::string because{};  // the reason, for the message
};

struct StackRules {
  Traits lacks = 0;
  StageSplit stage_split = StageSplit::kAny;
  std::vector<Combination> combinations;

  // Of a Trait, or of a value of a choice: offers(Schedule::kGpipe).
  template <class Enum>
  [[nodiscard]] bool offers(Enum value) const {
    return (lacks & trait(value)) == 0;
  }
};

// A key that is left out limits nothing.
StackRules read_stack_rules(const Node& map);

// The rules that a layout can be held to before its stages, schedule and sharding are chosen: what they
// refuse then, the whole rules refuse whatever is chosen later.
StackRules early_rules(StackRules rules);

// The rules as their file would spell them.
Node to_node(const StackRules& rules);

}  // namespace meshplan
