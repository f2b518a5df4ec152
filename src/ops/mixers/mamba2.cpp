// Mamba-2 (Dao and Gu 2024), as mamba_ssm's Triton kernels run it. Each head has a state of head_dim x state
// values, and the heads of a group share the vectors B and C that write and read it.
#include "core/refusal.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/input/limits.hpp"
#include "ops/sublayer.hpp"
#include "recurrent.hpp"

namespace meshplan::ops {
namespace {

constexpr int kUsualChunk = 128;
constexpr std::int64_t kHeadTile = 64;  // the kernels take a head in tiles this wide

// From hardware/measurements/scans.csv. The grouped norm's backward kernel takes as long as 16 copies of its
// input would, where 5 would do.
constexpr double kSsdBackwardPasses = 3.5;
constexpr int kSsdKernels = 13;
constexpr double kGroupedNormBackwardPasses = 16;

// One TP rank's share.
struct Mamba {
  std::int64_t heads = 0;
  std::int64_t head_dim = 0;
  std::int64_t groups = 0;
  std::int64_t state = 0;
  std::int64_t taps = 0;
  bool convolution_bias = false;
  bool bias = false;

  Mamba(const Sublayer& own, int tp)
      : heads(own.size("heads", 0) / tp),
        head_dim(own.size("head_dim", 0)),
        groups(ceil_div(own.size("groups", 0), tp)),
        state(own.size("state", 0)),
        taps(own.size("convolution", kUsualConvolution)),
        convolution_bias(own.size("convolution_bias", 1) != 0),
        bias(own.size("bias", 0) != 0) {}

  [[nodiscard]] std::int64_t inner() const { return heads * head_dim; }
  [[nodiscard]] std::int64_t convolved() const { return inner() + 2 * groups * state; }   // x, B and C
  [[nodiscard]] std::int64_t projected() const { return convolved() + inner() + heads; }  // with z and dt
  [[nodiscard]] std::int64_t convolution_weights() const {
    return convolved() * (taps + (convolution_bias ? 1 : 0));
  }
};

// A head has a decay, a bias of its step and a skip weight.
ParameterCount mamba_parameters(const Model& model, const Sublayer& own) {
  const Mamba mamba(own, 1);
  return {linear_weights(model.hidden, mamba.projected(), mamba.bias) + mamba.convolution_weights() +
          3 * mamba.heads + mamba.inner() + linear_weights(mamba.inner(), model.hidden, mamba.bias)};
}

// Each chunk's state is written in FP32, read and rewritten in 16 bits as it is passed on, and read again.
// The products of C and B within a chunk are written and read. Only the output is kept.
Scan ssd_scan(const BlockBuilder& block, const Mamba& mamba, int chunk) {
  const Bytes fp32 = element_size(Precision::kFp32);
  const std::int64_t tiled = mamba.heads * round_up(mamba.head_dim, kHeadTile);
  const Bytes x = block.tensor(1, mamba.inner());
  const Bytes b_and_c = block.tensor(1, 2 * mamba.groups * mamba.state);
  const Bytes states = fp32 * static_cast<double>(tiled * mamba.state) / chunk;
  const Bytes products = fp32 * static_cast<double>(mamba.groups * chunk);
  return {.recurrent = 2 * x + b_and_c,
          .chunked = 3 * block.tensor(1, tiled) + 2 * b_and_c + 3 * states + 2 * products,
          .kept = x,
          .scratch = 2.5 * states + 2 * products + block.tensor(1, mamba.convolved() + mamba.projected()) + x,
          .backward_passes = kSsdBackwardPasses,
          .kernels = kSsdKernels};
}

void add_mamba(BlockBuilder& block, const Sublayer& own) {
  const Mamba mamba(own, block.layout.tp);
  const Bytes inner = block.tensor(block.tokens, mamba.inner());
  add_scan_input(block, mamba.projected(), mamba.bias);
  add_convolution(block, mamba.convolved(), mamba.convolution_weights());
  add_scan(block, "state-space scan", ssd_scan(block, mamba, own.size("chunk", kUsualChunk))).weights.other =
      static_cast<double>(3 * mamba.heads);
  block.add("gate", MemoryPass{2 * inner, 5 * inner}).launches.modules = 0;  // inside the scan's kernels
  add_scan_output(block, mamba.inner());

  Operation& norm = block.add("grouped norm", MemoryPass{2 * inner, kGroupedNormBackwardPasses * inner});
  norm.weights.other = static_cast<double>(mamba.inner());
  norm.kept = {.for_input = inner, .for_weight = block.linear_input(block.tokens, mamba.inner())};
  block.linear({.name = "output projection",
                .tokens = block.tokens,
                .in = mamba.inner(),
                .out = block.model.hidden,
                .split = Split::kRows,
                .bias = mamba.bias});
}

// CP may copy a group to several ranks; TP may not, since the norm spans one.
bool mamba_divides(const Model& /*model*/, const Sublayer& own, const Layout& layout, std::string* why) {
  const int heads = own.size("heads", 0);
  const int groups = own.size("groups", 0);
  if (heads % groups != 0) return refuse(why, "{} groups do not divide the {} Mamba heads", groups, heads);
  if (groups % layout.tp != 0)
    return refuse(why, "tp {} does not divide the {} Mamba groups", layout.tp, groups);
  const int own_groups = groups / layout.tp;
  return (heads / layout.tp % layout.cp == 0 &&
          (own_groups % layout.cp == 0 || layout.cp % own_groups == 0)) ||
         refuse(why, "cp {} cannot split the {} Mamba heads and {} groups of a TP rank", layout.cp,
                heads / layout.tp, own_groups);
}

}  // namespace

extern const SublayerKind kMamba2{
    .name = "mamba2",
    .keys = {{"heads", 1, kMaxHeads, true},
             {"head_dim", 1, kMaxHeadDim, true},
             {"groups", 1, kMaxHeads, true},
             {"state", 1, kMaxHeadDim, true},
             {"convolution", 1, kMostConvolution},
             {"chunk", 1, kMaxHeadDim},
             {"convolution_bias", 0, 1},
             {"bias", 0, 1}},
    .parameters = mamba_parameters,
    .divides = mamba_divides,
    .add_operations = add_mamba,
    .cache =
        [](const Model&, const Sublayer& own, int tp) {
          const Mamba mamba(own, tp);
          return CacheSize{.per_sequence =
                               mamba.inner() * mamba.state + mamba.convolved() * (mamba.taps - 1)};
        },
};

}  // namespace meshplan::ops
