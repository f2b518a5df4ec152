#include "io/models/recipe.hpp"

#include <limits>
#include <utility>

namespace meshplan {

ModelRecipe read_model_recipe(const Node* map, bool gated) {
  ModelRecipe recipe{.activation = gated ? Activation::kSilu : Activation::kGelu};
  if (map == nullptr) return recipe;
  Fields fields(*map);
  for (const auto& [key, value] : {std::pair{"norm_epsilon", &recipe.norm_epsilon},
                                   {"rope_base", &recipe.rope_base},
                                   {"rope_factor", &recipe.rope_factor},
                                   {"yarn_beta_fast", &recipe.yarn_beta_fast},
                                   {"yarn_mscale", &recipe.yarn_mscale},
                                   {"router_scale", &recipe.router_scale}}) {
    if (const Node* node = fields.optional(key)) *value = node->as_positive();
  }
  if (const Node* node = fields.optional("activation")) recipe.activation = node->as<Activation>();
  if (const Node* node = fields.optional("rope_share")) recipe.rope_share = node->as_fraction();
  if (const Node* node = fields.optional("rope_scaling")) recipe.rope_scaling = node->as<RopeScaling>();
  if (const Node* node = fields.optional("yarn_positions"))
    recipe.yarn_positions = node->as_int(1, std::numeric_limits<int>::max());
  if (const Node* node = fields.optional("router")) recipe.router = node->as<Router>();
  if (const Node* node = fields.optional("also")) recipe.also = node->as_text();
  if (const Node* node = fields.optional("drops_out")) recipe.drops_out = node->as_bool();
  fields.finish();
  return recipe;
}

// transformers 5 keeps RoPE's keys in rope_parameters; earlier ones, at the top and in rope_scaling.
Node recipe_of(const HfConfig& config) {
  const Node& top = config.language_model();
  Node recipe{.kind = Node::Kind::kMap, .key = "recipe", .where = top.where};
  const auto put = [&](const std::string& key, const std::string& text, const Location& where) {
    if (recipe.find(key) == nullptr) recipe.children.push_back(Node::scalar(key, text, where));
  };
  const Node* rope = top.find("rope_parameters");
  const auto given = [&](std::string_view key) -> const Node* {
    for (const Node* map :
         {rope != nullptr ? rope->find("full_attention") : rope, rope, top.find("rope_scaling"), &top}) {
      const Node* value = map != nullptr ? map->find(key) : nullptr;
      if (value != nullptr && value->kind == Node::Kind::kScalar && value->text != "0" &&
          value->text != "0.0")
        return value;
    }
    return nullptr;
  };
  for (const auto& [from, to] : {std::pair{"rms_norm_eps", "norm_epsilon"},
                                 {"layer_norm_eps", "norm_epsilon"},
                                 {"layer_norm_epsilon", "norm_epsilon"},
                                 {"norm_eps", "norm_epsilon"},
                                 {"layernorm_epsilon", "norm_epsilon"},
                                 {"rope_theta", "rope_base"},
                                 {"rotary_emb_base", "rope_base"},
                                 {"partial_rotary_factor", "rope_share"},
                                 {"rotary_pct", "rope_share"},
                                 {"factor", "rope_factor"},
                                 {"original_max_position_embeddings", "yarn_positions"},
                                 {"beta_fast", "yarn_beta_fast"},
                                 {"mscale_all_dim", "yarn_mscale"},
                                 {"routed_scaling_factor", "router_scale"}}) {
    if (const Node* value = given(from)) put(to, value->text, value->where);
  }
  for (const Node* type : {given("rope_type"), given("type")}) {
    if (type == nullptr || type->text == "default") continue;
    put("rope_scaling", named<RopeScaling>(type->text) ? type->text : "other", type->where);
  }
  if (const Node* usual = config.family().find("recipe")) {
    const Node* renormalises = given("norm_topk_prob");
    for (const Node& entry : usual->children) {
      const bool chosen_only =
          entry.text == "softmax-first" && renormalises != nullptr && renormalises->as_bool();
      put(entry.key, chosen_only ? "softmax" : entry.text, top.where);
    }
  }
  put("rope_base", "10000", top.where);  // transformers' own default
  return recipe;
}

}  // namespace meshplan
