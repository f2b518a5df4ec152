#include "ends.hpp"

#include "meshplan/core/arithmetic.hpp"
#include "ops/blocks.hpp"
#include "ops/residual/per_layer_input.hpp"
#include "ops/residual/streams.hpp"
#include "vision.hpp"

namespace meshplan::ops {
namespace {

// Each TP rank looks up its own rows, and the results are summed. The backward pass builds a gradient the
// size of the whole table, and adds it to the last one.
Operation& add_lookup(BlockBuilder& block) {
  const Model& model = block.model;
  const Layout& layout = block.layout;
  const Bytes size = block.tensor(block.tokens, model.hidden);
  if (layout.tp > 1) {
    const bool scatters = layout.sequence_parallel;
    block.add("sum embeddings", Exchange{scatters ? Collective::kReduceScatter : Collective::kAllReduce,
                                         tp_group(layout), size, Part::kTp, true, scatters});
  }
  const double table =
      static_cast<double>(ceil_div(padded_vocab(block.job, layout.tp), layout.tp)) * model.hidden;
  const Bytes gradient = block.tensor(table, 1);
  const Bytes accumulated = block.runtime.fused_accumulation
                                ? gradient + 2 * table * element_size(block.job.options.grad_precision)
                                : Bytes{};
  Operation& lookup = block.add(
      "embedding", MemoryPass{2 * size, 2 * size + gradient + accumulated, MemoryPass::Class::kCopy, 3});
  lookup.weights.other = table;
  lookup.scratch = size + gradient;
  lookup.launches.modules = 2;
  return lookup;
}

void add_loss(BlockBuilder& block, std::int64_t vocab) {
  const Runtime& runtime = block.runtime;
  const Layout& layout = block.layout;
  double logits = block.tokens * static_cast<double>(vocab);
  if (runtime.gathers_logits && layout.tp > 1) {
    logits *= layout.tp;
    block.add("gather logits", Exchange{Collective::kAllGather, tp_group(layout), block.tensor(logits, 1),
                                        Part::kTp, true, false});
  }

  const Loss kind = block.job.options.loss;
  Operation& loss = block.add("loss", CrossEntropy{logits, block.tensor(block.tokens, vocab), kind});
  loss.logits = true;
  loss.launches.modules = kind == Loss::kChunked ? 2 * kLossChunks : 2;
}

// `owns_weights` is false where the output layer is a second use of the model's own.
void add_output(BlockBuilder& block, bool owns_weights) {
  const Model& model = block.model;
  const std::int64_t vocab = ceil_div(padded_vocab(block.job, block.layout.tp), block.layout.tp);
  if (model.residual_streams > 1) merge_streams(block);
  block.norm("final norm", model.hidden).kept.for_weight =
      block.tensor(block.runtime.keeps_gathered_inputs ? block.tokens : block.own_tokens, model.hidden);

  Operation& output = block.linear({.name = "output layer",
                                    .tokens = block.tokens,
                                    .in = model.hidden,
                                    .out = vocab,
                                    .split = Split::kColumns,
                                    .matrix = false});
  std::get<Matmul>(output.work).sliceable = false;
  output.logits = true;
  output.weights.tied = owns_weights && model.tied_embeddings;
  // Even where gradients are added in place, autograd is handed a tensor of the weight's size.
  if (block.runtime.fused_accumulation) output.scratch += block.tensor(output.weights.other, 1);
  if (!owns_weights) output.weights = {};
  const Bytes logits = block.tensor(block.tokens, vocab);
  if (block.job.options.loss == Loss::kChunked) {
    output.scratch -= logits * (1 - 1 / kLossChunks);
  } else {
    output.kept.for_input = logits;
  }
  add_loss(block, vocab);
}

}  // namespace

void add_embedding(BlockBuilder& block) {
  if (block.job.data.images_per_sample > 0) add_vision_tower(block);
  add_lookup(block);
  if (block.model.per_layer_input > 0) add_per_layer_embedding(block);
  if (block.model.position != Position::kLearned) return;
  block.residual("position embedding").weights.other =
      static_cast<double>(block.model.max_positions) * block.model.hidden;
}

void add_head(BlockBuilder& block) { add_output(block, true); }

// DeepSeek-V3 (arXiv 2412.19437): the next token's embedding joins the hidden state, passes one more layer,
// and shares the model's embedding table and output layer.
void add_multi_token_prediction(BlockBuilder& block, const LayerKind& layer) {
  const Model& model = block.model;
  add_lookup(block).weights.tied = true;
  block.norm("embedding norm", model.hidden);
  block.norm("hidden norm", model.hidden);
  block
      .linear({.name = "joining projection",
               .tokens = block.tokens,
               .in = std::int64_t{2} * model.hidden,
               .out = ceil_div(model.hidden, block.layout.tp),
               .split = Split::kColumns})
      .kept.for_input = block.hidden_states();
  block.layer(layer);
  add_output(block, false);
  if (!model.mtp_shares_layer) return;
  for (Operation& operation : block.operations) {
    if (!operation.weights.tied) operation.weights.scale(1.0 / model.mtp_layers);
  }
}

}  // namespace meshplan::ops
