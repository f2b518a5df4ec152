// Gated DeltaNet (Yang, Kautz and Hatamizadeh 2025), as flash-linear-attention's Triton kernels run it inside
// Megatron's layer. Each value head has a state of key_dim x value_dim values.
#include "core/refusal.hpp"
#include "meshplan/input/limits.hpp"
#include "ops/sublayer.hpp"
#include "recurrent.hpp"

namespace meshplan::ops {
namespace {

constexpr std::int64_t kDeltaChunk = 64;

// From hardware/measurements/scans.csv. A byte takes these kernels less time than it takes Mamba-2's.
constexpr double kDeltaPace = 0.8;
constexpr double kDeltaBackwardPasses = 2.3;
constexpr int kDeltaKernels = 8;

// One TP rank's share.
struct DeltaNet {
  std::int64_t key_heads = 0;
  std::int64_t heads = 0;
  std::int64_t key_dim = 0;
  std::int64_t value_dim = 0;
  std::int64_t taps = 0;

  DeltaNet(const Sublayer& own, int tp)
      : key_heads(own.size("key_heads", 0) / tp),
        heads(own.size("value_heads", 0) / tp),
        key_dim(own.size("key_dim", 0)),
        value_dim(own.size("value_dim", 0)),
        taps(own.size("convolution", kUsualConvolution)) {}

  [[nodiscard]] std::int64_t queries_and_keys() const { return 2 * key_heads * key_dim; }
  [[nodiscard]] std::int64_t values() const { return heads * value_dim; }
  [[nodiscard]] std::int64_t convolved() const { return queries_and_keys() + values(); }
  // With the output's gate, and each head's decay and rate of writing.
  [[nodiscard]] std::int64_t projected() const { return convolved() + values() + 2 * heads; }
};

ParameterCount delta_net_parameters(const Model& model, const Sublayer& own) {
  const DeltaNet net(own, 1);
  return {model.hidden * (net.projected() + net.values()) + net.convolved() * net.taps + 2 * net.heads +
          net.value_dim};
}

// Five kernels build and invert each chunk's triangular matrix, apply it to the keys and values, pass the
// states on, and read them. The inputs, that matrix and the output are kept.
Scan delta_rule_scan(const BlockBuilder& block, const DeltaNet& net) {
  const Bytes keys = block.tensor(1, net.heads * net.key_dim);
  const Bytes values = block.tensor(1, net.values());
  const Bytes triangles = block.tensor(1, net.heads * kDeltaChunk);
  const Bytes states = block.tensor(1, net.values() * net.key_dim) / kDeltaChunk;
  return {.recurrent = 2 * keys + 2 * values,
          .chunked = kDeltaPace * (7 * keys + 6 * values + 6 * triangles + 2 * states),
          .kept = 2 * keys + 2 * values + triangles,
          .scratch = 5 * keys + 4 * values + 2 * states,
          .backward_passes = kDeltaBackwardPasses,
          .kernels = kDeltaKernels};
}

void add_delta_net(BlockBuilder& block, const Sublayer& own) {
  const DeltaNet net(own, block.layout.tp);
  const Bytes values = block.tensor(block.tokens, net.values());
  const Bytes queries_and_keys = block.tensor(block.tokens, net.queries_and_keys());
  add_scan_input(block, net.projected(), false);
  add_convolution(block, net.convolved(), net.convolved() * net.taps);

  // Queries and keys are normalised and repeated for each value head; the values and the gate are copied out.
  const Bytes moved =
      5 * queries_and_keys + block.tensor(block.tokens, 2 * net.heads * net.key_dim) + 4 * values;
  Operation& prepare =
      block.add("normalise and repeat keys", MemoryPass{moved, 1.5 * moved, MemoryPass::Class::kCopy, 4});
  prepare.kept.for_input = queries_and_keys;
  prepare.launches.modules = 4;
  add_scan(block, "delta rule", delta_rule_scan(block, net)).weights.other =
      static_cast<double>(2 * net.heads);

  Operation& norm = block.add("gated norm", MemoryPass{5 * values, 8 * values, MemoryPass::Class::kCopy, 2});
  norm.weights.other = static_cast<double>(net.value_dim);
  norm.kept = {.for_input = values, .for_weight = block.linear_input(block.tokens, net.values())};
  norm.launches.modules = 2;
  norm.role = Role::kExpertActivation;  // the same policies recompute it
  add_scan_output(block, net.values());
  block.linear({.name = "output projection",
                .tokens = block.tokens,
                .in = net.values(),
                .out = block.model.hidden,
                .split = Split::kRows});
}

bool delta_net_divides(const Model& /*model*/, const Sublayer& own, const Layout& layout, std::string* why) {
  const int keys = own.size("key_heads", 0);
  const int values = own.size("value_heads", 0);
  if (values % keys != 0)
    return refuse(why, "{} key heads do not divide DeltaNet's {} value heads", keys, values);
  return keys % (std::int64_t{layout.tp} * layout.cp) == 0 ||
         refuse(why, "tp {} x cp {} does not divide DeltaNet's {} key heads", layout.tp, layout.cp, keys);
}

}  // namespace

extern const SublayerKind kGatedDeltaNet{
    .name = "gated_delta_net",
    .keys = {{"key_heads", 1, kMaxHeads, true},
             {"value_heads", 1, kMaxHeads, true},
             {"key_dim", 1, kMaxHeadDim, true},
             {"value_dim", 1, kMaxHeadDim, true},
             {"convolution", 1, kMostConvolution}},
    .parameters = delta_net_parameters,
    .divides = delta_net_divides,
    .add_operations = add_delta_net,
    .cache =
        [](const Model&, const Sublayer& own, int tp) {
          const DeltaNet net(own, tp);
          return CacheSize{.per_sequence = net.values() * net.key_dim + net.convolved() * (net.taps - 1)};
        },
};

}  // namespace meshplan::ops
