#include "streams.hpp"

namespace meshplan::ops {
namespace {

// A matrix with a bias gives `outputs` weights, and each group of them has a scale.
struct StreamWeights {
  std::int64_t outputs = 0;
  int scales = 0;

  [[nodiscard]] std::int64_t count(const Model& model) const {
    const std::int64_t streams = model.residual_streams;
    return streams > 1 ? outputs * (streams * model.hidden + 1) + scales : 0;
  }
};

StreamWeights of_branch(const Model& model) {
  return {std::int64_t{2 + model.residual_streams} * model.residual_streams, 3};
}
StreamWeights of_head(const Model& model) { return {model.residual_streams, 1}; }

void add_weighted_sum(BlockBuilder& block, const StreamWeights& weights) {
  const Model& model = block.model;
  block
      .linear({.name = "stream weights",
               .tokens = block.own_tokens,
               .in = std::int64_t{model.residual_streams} * model.hidden,
               .out = weights.outputs,
               .matrix = false})
      .weights.other = static_cast<double>(weights.count(model));
  const Bytes all = block.residual_states();
  const Bytes one = block.hidden_states();
  Operation& sum = block.pass("sum streams", all + one, 3 * all + one);
  sum.kept.for_input = one;
  sum.scratch = 2 * all;
  sum.launches.modules = 3;  // with the streams' norm and Sinkhorn's iterations
}

}  // namespace

std::int64_t branch_stream_weights(const Model& model) { return of_branch(model).count(model); }
std::int64_t final_stream_weights(const Model& model) { return of_head(model).count(model); }

void collapse_streams(BlockBuilder& block) { add_weighted_sum(block, of_branch(block.model)); }
void merge_streams(BlockBuilder& block) { add_weighted_sum(block, of_head(block.model)); }

// The gradient of the weights needs the branch's output.
Operation& mix_streams(BlockBuilder& block) {
  const Bytes all = block.residual_states();
  const Bytes one = block.hidden_states();
  Operation& mix = block.pass("mix streams", 2 * all + one, 3 * all + 2 * one);
  mix.kept.for_input = one;
  mix.scratch = 2 * all + one;
  return mix;
}

}  // namespace meshplan::ops
