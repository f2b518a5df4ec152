// Sums over a whole model.
#include "blocks.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "residual/per_layer_input.hpp"
#include "residual/streams.hpp"
#include "sublayer.hpp"

namespace meshplan {
namespace {

ops::ParameterCount count_parameters(const Model& model) {
  const std::int64_t norm = ops::norm_weights(model, model.hidden);
  ops::ParameterCount total{std::int64_t{model.vocab} * model.hidden * (model.tied_embeddings ? 1 : 2) +
                            norm};
  if (model.position == Position::kLearned) total.all += std::int64_t{model.max_positions} * model.hidden;
  total.all += ops::per_layer_input_weights(model) + ops::final_stream_weights(model);
  const ops::BlockRow row(model);
  for (std::size_t kind = 0; kind < row.size(); ++kind) {
    if (!row.is_layer(kind)) continue;
    const LayerKind& layer = row[kind].layer;
    // A layer with one branch has half the norms.
    const bool both = layer.mixer.exists() && layer.feed_forward.exists();
    total.all += norm * model.norms_per_layer / (both ? 1 : 2) * row.all()[kind];
    for (const Sublayer* part : {&layer.mixer, &layer.feed_forward}) {
      if (!part->exists()) continue;
      const ops::ParameterCount own = ops::kind_of(*part).parameters(model, *part);
      total.all += (own.all + ops::branch_stream_weights(model)) * row.all()[kind];
      total.idle += own.idle * row.all()[kind];
    }
  }
  return total;
}

}  // namespace

std::int64_t parameters(const Model& model) { return count_parameters(model).all; }

std::int64_t active_parameters(const Model& model) {
  const ops::ParameterCount count = count_parameters(model);
  return count.all - count.idle;
}

Bytes stage_message(const Job& job, const Layout& layout) {
  const bool sliced = layout.sequence_parallel || job.stack.runtime.scatters_sends;
  const double tokens = ops::micro_batch_of(job, layout).tokens() / layout.cp;
  return element_size(unquantised(job.precision)) * tokens * job.model.hidden * job.model.residual_streams /
         (sliced ? layout.tp : 1);
}

std::int64_t padded_vocab(const Job& job, int tp) {
  const std::int64_t multiple = job.stack.runtime.vocab_multiple;
  return multiple > 1 ? round_up(std::int64_t{job.model.vocab}, multiple * tp) : job.model.vocab;
}

double trained_parameters(const Job& job) {
  const ops::BlockRow row(job.model);
  ops::Parameters all;
  for (std::size_t kind = 0; kind < row.size(); ++kind) {
    ops::Parameters own;
    for (const ops::Operation& operation : ops::training_operations(job, {}, row[kind]).operations) {
      if (!operation.weights.tied) operation.weights.add_to(own);
    }
    all.add(own, row.all()[kind]);
  }
  return all.trained().total();
}

Flops model_flops(const Job& job) {
  Job ideal = job;
  ideal.options.attention = AttentionKernel::kFlash;
  ideal.stack.runtime.vocab_multiple = 1;
  ideal.stack.runtime.transformers_modules = false;
  // With one sequence for each expert, every expert's share of the tokens is a whole number.
  Layout one_gpu;
  one_gpu.micro_batch = std::max(1, job.model.experts);

  const ops::BlockRow row(job.model);
  Flops flops;
  for (std::size_t kind = 0; kind < row.size(); ++kind) {
    for (const ops::Operation& operation : ops::training_operations(ideal, one_gpu, row[kind]).operations) {
      // Each gradient that is taken, of the input and of the weight, costs as much as the forward pass.
      const int passes = job.forward_only || operation.forward_only ? 1 : (operation.weights.frozen ? 2 : 3);
      flops += ops::forward_flops(operation) * (row.all()[kind] * passes);
    }
  }
  return flops / one_gpu.micro_batch * job.global_batch;
}

}  // namespace meshplan
