#include "per_layer_input.hpp"

#include "meshplan/core/arithmetic.hpp"

namespace meshplan::ops {

std::int64_t per_layer_input_weights(const Model& model) {
  const std::int64_t width = model.per_layer_input;
  if (width == 0) return 0;
  return model.layers * (width * (model.per_layer_vocab + std::int64_t{3} * model.hidden) + model.hidden) +
         width;
}

void add_per_layer_embedding(BlockBuilder& block) {
  const Model& model = block.model;
  const std::int64_t width = ceil_div(std::int64_t{model.layers} * model.per_layer_input, block.layout.tp);
  const Bytes size = block.tensor(block.tokens, width);
  block
      .linear({.name = "per-layer projection",
               .tokens = block.tokens,
               .in = model.hidden,
               .out = width,
               .split = Split::kColumns})
      .kept.for_input = size;

  // The backward pass builds a gradient the size of the whole table.
  const Bytes table = block.tensor(model.per_layer_vocab, width);
  Operation& lookup =
      block.add("per-layer embedding", MemoryPass{6 * size, 6 * size + table, MemoryPass::Class::kCopy, 3});
  lookup.weights.other = static_cast<double>(width * model.per_layer_vocab + model.per_layer_input);
  lookup.kept.for_input = size;
  lookup.scratch = size + table;
  lookup.launches.modules = 3;
}

void add_per_layer_input(BlockBuilder& block) {
  const Model& model = block.model;
  const Bytes narrow = block.tensor(block.own_tokens, model.per_layer_input);
  Operation& gate = block.linear({.name = "per-layer gate",
                                  .tokens = block.own_tokens,
                                  .in = model.hidden,
                                  .out = model.per_layer_input});
  gate.kept = {.for_input = narrow, .for_weight = block.hidden_states()};
  block.pass("per-layer gating", 3 * narrow, 5 * narrow).kept = {.for_input = narrow, .for_weight = narrow};
  block.linear({.name = "per-layer output",
                .tokens = block.own_tokens,
                .in = model.per_layer_input,
                .out = model.hidden});
  block.norm("post-branch norm", model.hidden).kept = {.for_input = block.hidden_states()};
  block.residual("per-layer residual");
}

}  // namespace meshplan::ops
