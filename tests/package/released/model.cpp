#include "released.hpp"

#include <meshplan/model/model.hpp>
const Released kModelModelHeader{
    has_values({Norm::kRms, Norm::kLayer}),
    kHolds<(kCountOf<Norm> >= 2)>,
    has_values({Position::kRope, Position::kLearned, Position::kNone}),
    kHolds<(kCountOf<Position> >= 3)>,
    has_values({QkNorm::kNone, QkNorm::kPerHead, QkNorm::kFull}),
    kHolds<(kCountOf<QkNorm> >= 3)>,
    has_fields<Model, std::string, std::string, std::string, std::string, int, int, int, int, int, int, int,
               int, int, bool, bool, Norm, int, QkNorm, Position, bool, bool, bool, bool, int, int,
               std::vector<bool>, int, int, int, int, int, int, int, int, bool, int, int, std::vector<bool>,
               int, int, int>(
        &Model::name, &Model::title, &Model::reference, &Model::source, &Model::layers, &Model::hidden,
        &Model::heads, &Model::kv_heads, &Model::head_dim, &Model::v_head_dim, &Model::ffn, &Model::vocab,
        &Model::max_positions, &Model::gated, &Model::tied_embeddings, &Model::norm, &Model::norms_per_layer,
        &Model::qk_norm, &Model::position, &Model::qkv_bias, &Model::output_bias, &Model::mlp_bias,
        &Model::attention_sinks, &Model::sliding_window, &Model::full_attention_every,
        &Model::windowed_layers, &Model::q_lora_rank, &Model::kv_lora_rank, &Model::qk_nope_dim,
        &Model::qk_rope_dim, &Model::experts, &Model::top_k, &Model::expert_ffn, &Model::shared_expert_ffn,
        &Model::shared_expert_gate, &Model::dense_layers, &Model::moe_every, &Model::moe_layers,
        &Model::mtp_layers, &Model::seq_len, &Model::global_batch),
    has_method<Model, bool() const>(&Model::has_mla),
    has_method<Model, bool() const>(&Model::has_experts),
    has_method<Model, bool(int) const>(&Model::is_moe_layer),
    has_method<Model, bool(int) const>(&Model::is_windowed_layer),
    has<std::int64_t(const Model&)>(&parameters),
    has<std::int64_t(const Model&)>(&active_parameters),
    has<Model(const Catalog&, const Node&)>(&load_model),
};

#include <meshplan/model/model_file.hpp>
const Released kModelModelFileHeader{
    has<Model(const Node&)>(&read_model_keys),
};
