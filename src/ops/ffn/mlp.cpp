// The MLP of a dense layer, gated (Shazeer 2020) or not.
#include "mlp.hpp"

#include <algorithm>

#include "meshplan/core/arithmetic.hpp"
#include "meshplan/input/limits.hpp"
#include "ops/sublayer.hpp"

namespace meshplan::ops {

std::int64_t mlp_weights(const Model& model, std::int64_t in, std::int64_t width) {
  if (width == 0) return 0;
  return (model.gated ? 2 : 1) * linear_weights(in, width, model.mlp_bias) +
         linear_weights(width, in, model.mlp_bias);
}

void add_feed_forward(BlockBuilder& block, Linear up) {
  const Model& model = block.model;
  const bool expert = up.experts > 0;
  const std::int64_t width = up.out;
  const double rows = up.tokens * static_cast<double>(std::max<std::int64_t>(1, up.experts));
  const Bytes size = block.tensor(rows, width);
  const int inputs = model.gated ? 2 : 1;

  up.bias = model.mlp_bias;
  if (model.gated && !block.runtime.fused_projections) {
    Linear gate = up;
    gate.name = expert ? "expert gate projection" : "gate projection";
    block.linear(gate).kept.for_input = size;
    up.shares_input = true;
    block.linear(up).kept.for_input = size;
  } else {
    up.out = inputs * width;
    block.linear(up).kept.for_input = inputs * size;
  }

  Operation& activation = block.pass("activation", (inputs + 1) * size, (2 * inputs + 1) * size);
  activation.kept.for_weight = block.linear_input(rows, width);
  if (model.gated && !block.runtime.fused_activation) activation.kept.for_input += size;
  activation.scratch = (inputs + 2) * size + block.hidden_states();
  if (expert) activation.role = Role::kExpertActivation;

  block.linear({.name = expert ? "expert down projection" : "down projection",
                .tokens = up.tokens,
                .in = width,
                .out = up.in,
                .split = expert ? Split::kNone : Split::kRows,
                .experts = up.experts,
                .bias = model.mlp_bias});
}

void add_mlp(BlockBuilder& block, int width) {
  add_feed_forward(block, {.name = "up projection",
                           .tokens = block.tokens,
                           .in = block.model.hidden,
                           .out = ceil_div(width, block.layout.tp),
                           .split = Split::kColumns});
}

extern const SublayerKind kMlp{
    .name = "mlp",
    .keys = {{"ffn", 1, kMaxFfn}},
    .parameters =
        [](const Model& model, const Sublayer& own) {
          return ParameterCount{mlp_weights(model, model.hidden, own.size("ffn", model.ffn))};
        },
    // Whether an uneven share will do is the stack's to say.
    .divides = [](const Model&, const Sublayer&, const Layout&, std::string*) { return true; },
    .add_operations = [](BlockBuilder& block,
                         const Sublayer& own) { add_mlp(block, own.size("ffn", block.model.ffn)); },
};

}  // namespace meshplan::ops
