// What defines a model beyond its shape, as Megatron's flags.
#include "megatron.hpp"
#include "meshplan/launch/export.hpp"

namespace meshplan {
namespace {

// The shape's flags say only "gated" and "rotary"; these refine them.
void respell(FlagGroup& flags, const Words& flag, const std::string& old_name) {
  for (Words& old : flags.flags) {
    if (old.front() == old_name) old = flag;
  }
}

bool add_activation(const Model& model, FlagGroup& flags) {
  const Activation activation = model.recipe.activation;
  if (!model.gated && activation == Activation::kSquaredRelu) {
    flags.add("--squared-relu");
  } else if (model.gated && activation == Activation::kClampedSwiglu) {
    respell(flags, {"--quick-geglu"}, "--swiglu");  // gpt-oss's: x * sigmoid(1.702 x) * (y + 1), clamped at 7
    flags.add("--glu-linear-offset", 1);
    flags.add("--activation-func-clamp-value", 7);
  } else {
    return activation == (model.gated ? Activation::kSilu : Activation::kGelu);
  }
  return true;
}

// Latent attention always has YaRN, with fewer flags for it.
bool add_yarn(const Job& job, FlagGroup& flags) {
  const Model& model = job.model;
  const ModelRecipe& recipe = model.recipe;
  const ModelRecipe usual;
  if (!model.has_mla() && model.mtp_layers > 0) return false;
  flags.add("--rotary-scaling-factor", recipe.rope_factor);
  if (recipe.yarn_mscale > 0) {
    flags.add("--mscale", recipe.yarn_mscale);
    flags.add("--mscale-all-dim", recipe.yarn_mscale);
  }
  if (model.has_mla()) {
    const bool has_flag = !is_release(job.stack, "0.19");
    if (has_flag) flags.add("--original-max-position-embeddings", recipe.yarn_positions);
    return recipe.yarn_beta_fast == usual.yarn_beta_fast &&
           (has_flag || recipe.yarn_positions == usual.yarn_positions);
  }
  respell(flags, {"--position-embedding-type", "yarn"}, "--position-embedding-type");
  flags.add("--yarn-original-max-position-embeddings", recipe.yarn_positions);
  flags.add("--yarn-beta-fast", recipe.yarn_beta_fast);
  if (recipe.activation == Activation::kClampedSwiglu)
    flags.add("--no-yarn-correction-range-round-to-int");  // gpt-oss alone does not round
  return true;
}

bool add_rope(const Job& job, FlagGroup& flags) {
  const ModelRecipe& recipe = job.model.recipe;
  if (recipe.rope_base > 0) flags.add("--rotary-base", fmt::format("{:.0f}", recipe.rope_base));
  if (recipe.rope_share < 1 && !job.model.has_mla()) flags.add("--rotary-percent", recipe.rope_share);
  if (recipe.rope_scaling == RopeScaling::kYarn) return add_yarn(job, flags);
  if (recipe.rope_scaling != RopeScaling::kLlama3) return recipe.rope_scaling == RopeScaling::kNone;
  flags.add("--use-rope-scaling");
  flags.add("--rope-scaling-factor", recipe.rope_factor);
  return true;
}

void add_router(const Model& model, FlagGroup& flags) {
  const Router router = model.recipe.router;
  if (router == Router::kSigmoid) {
    flags.add("--moe-router-score-function", "sigmoid");
    flags.add("--moe-router-enable-expert-bias");
  } else if (router == Router::kSoftmaxFirst ||
             model.top_k == 1) {  // a softmax over one expert has no gradient
    flags.add("--moe-router-pre-softmax");
  }
  if (model.recipe.router_scale != 1)
    flags.add("--moe-router-topk-scaling-factor", model.recipe.router_scale);
  if (model.expert_groups == 0) return;
  flags.add("--moe-router-num-groups", model.expert_groups);
  flags.add("--moe-router-group-topk", model.groups_per_token);
}

}  // namespace

void add_megatron_recipe(const Job& job, FlagGroup& flags, Words& caveats) {
  const Model& model = job.model;
  const ModelRecipe& recipe = model.recipe;
  const bool rotary = model.position == Position::kRope;
  Words unsaid;
  if (recipe.norm_epsilon > 0) flags.add("--norm-epsilon", recipe.norm_epsilon);
  if (!add_activation(model, flags))
    unsaid.push_back(fmt::format("its {}{}", model.gated ? "gated " : "", name_of(recipe.activation)));
  if (rotary && !add_rope(job, flags)) unsaid.emplace_back("its scaling of RoPE");
  if (model.has_experts()) add_router(model, flags);
  if (!recipe.also.empty()) unsaid.push_back(recipe.also);
  if (!unsaid.empty()) {
    caveats.push_back(fmt::format("These flags do not build all of {}: {}. That needs code of your own.",
                                  model.name, fmt::join(unsaid, "; ")));
  }
  if (rotary && recipe.rope_base == 0)
    caveats.emplace_back("The model's file has no rope_base in its `recipe`, so Megatron's 10,000 applies.");
}

}  // namespace meshplan
