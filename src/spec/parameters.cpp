#include "meshplan/model/model.hpp"

namespace meshplan {
namespace {

using Count = std::int64_t;

Count linear_weights(Count in, Count out, bool bias) { return in * out + (bias ? out : 0); }

Count norm_weights(const Model& model, Count width) { return model.norm == Norm::kLayer ? 2 * width : width; }

Count mlp_weights(const Model& model, Count width) {
  if (width == 0) return 0;
  return (model.gated ? 2 : 1) * linear_weights(model.hidden, width, model.mlp_bias) +
         linear_weights(width, model.hidden, model.mlp_bias);
}

// Only the projections down to the latents can have a bias.
Count latent_qkv_weights(const Model& model) {
  const Count heads = model.heads;
  const Count query = model.q_lora_rank == 0
                          ? linear_weights(model.hidden, heads * model.head_dim, false)
                          : linear_weights(model.hidden, model.q_lora_rank, model.qkv_bias) +
                                model.q_lora_rank +
                                linear_weights(model.q_lora_rank, heads * model.head_dim, false);
  return query + linear_weights(model.hidden, model.kv_lora_rank + model.qk_rope_dim, model.qkv_bias) +
         model.kv_lora_rank +
         linear_weights(model.kv_lora_rank, heads * (model.qk_nope_dim + model.v_head_dim), false);
}

Count qkv_weights(const Model& model) {
  if (model.has_mla()) return latent_qkv_weights(model);
  const Count queries_and_keys = Count{model.heads + model.kv_heads} * model.head_dim;
  const Count norms = model.qk_norm == QkNorm::kFull      ? norm_weights(model, queries_and_keys)
                      : model.qk_norm == QkNorm::kPerHead ? 2 * norm_weights(model, model.head_dim)
                                                          : 0;
  return linear_weights(model.hidden, queries_and_keys + Count{model.kv_heads} * model.v_head_dim,
                        model.qkv_bias) +
         norms;
}

Count attention_weights(const Model& model) {
  return qkv_weights(model) + (model.attention_sinks ? model.heads : 0) +
         linear_weights(Count{model.heads} * model.v_head_dim, model.hidden, model.output_bias);
}

Count expert_block_weights(const Model& model, Count routed_experts) {
  return linear_weights(model.hidden, model.experts, model.mlp_bias) +
         routed_experts * mlp_weights(model, model.expert_ffn) + mlp_weights(model, model.shared_expert_ffn) +
         (model.shared_expert_gate ? model.hidden : 0);
}

Count weights_with(const Model& model, Count routed_experts) {
  Count total =
      Count{model.vocab} * model.hidden * (model.tied_embeddings ? 1 : 2) + norm_weights(model, model.hidden);
  if (model.position == Position::kLearned) total += Count{model.max_positions} * model.hidden;
  for (int layer = 0; layer < model.layers; ++layer) {
    total += attention_weights(model) + model.norms_per_layer * norm_weights(model, model.hidden) +
             (model.is_moe_layer(layer) ? expert_block_weights(model, routed_experts)
                                        : mlp_weights(model, model.ffn));
  }
  return total;
}

}  // namespace

std::int64_t parameters(const Model& model) { return weights_with(model, model.experts); }

std::int64_t active_parameters(const Model& model) { return weights_with(model, model.top_k); }

}  // namespace meshplan
