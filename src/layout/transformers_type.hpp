// The model_type of transformers that has a model's features.
#pragma once

#include <algorithm>
#include <string_view>
#include <utility>

#include "meshplan/model/model.hpp"

namespace meshplan {

inline std::string_view transformers_type(const Model& model) {
  const bool head_norms = model.qk_norm == QkNorm::kPerHead;
  const bool experts = model.has_experts();
  const std::pair<bool, std::string_view> types[] = {
      {model.has_mla(), "deepseek_v3"},
      {model.attention_sinks, "gpt_oss"},
      {experts && model.shared_expert_gate, "qwen2_moe"},
      {experts && model.shared_expert_ffn > 0, model.qkv_bias || head_norms ? "glm4_moe" : "llama4_text"},
      {experts && model.qk_norm == QkNorm::kFull, "olmoe"},
      {experts, head_norms ? "qwen3_moe" : "mixtral"},
      {!model.gated, model.position == Position::kLearned ? "gpt2" : "nemotron"},
      {model.norms_per_layer == 4, head_norms ? "gemma3_text" : "gemma2"},
      {model.qk_norm != QkNorm::kNone, head_norms ? "qwen3" : "olmo2"},
      {model.qkv_bias && !model.output_bias, "qwen2"},
      {true, model.sliding_window > 0 ? "mistral" : "llama"}};
  return std::ranges::find(types, true, &std::pair<bool, std::string_view>::first)->second;
}

}  // namespace meshplan
