// To and from the arguments of Megatron-LM's pretrain_gpt.py. Arguments go by the names of its own dump.
#pragma once

#include <optional>
#include <string_view>

#include "launch/export/draft.hpp"

namespace meshplan {

inline bool uses_fsdp(const Layout& layout) { return layout.sharding >= Sharding::kZero2; }

// One connection makes a collective start before the GEMM that hides it; FSDP and EP overlap need several.
inline constexpr const char* kMaxConnections = "CUDA_DEVICE_MAX_CONNECTIONS";
inline bool wants_many_connections(const Layout& layout) { return uses_fsdp(layout) || layout.ep_overlap; }
inline bool needs_one_connection(const Job& job, const Layout& layout) {
  return !wants_many_connections(layout) && layout.tp * layout.cp > 1 &&
         !job.cluster.gpu.architecture.starts_with("blackwell");
}

// NVSwitches multicast from Hopper on. Without that, TP overlap must be told to do without.
inline bool has_multicast(const Cluster& cluster) {
  const Tier& node = cluster.tiers.front();
  return node.kind == LinkKind::kNvlink && node.switched && cluster.gpu.supports(Precision::kFp8);
}

// recipe.cpp: the flags that make it this model beyond its shape, and a caveat for what none says.
void add_megatron_recipe(const Job& job, FlagGroup& flags, Words& caveats);

// model.cpp
FlagGroup megatron_model_flags(const Model& model);
Words megatron_model_caveats(const Model& model);  // where those flags build a slightly different model

// The model that the flags build. `named` stands for it if it is the same, or if the flags do not say.
Model read_megatron_model(Arguments& arguments, const std::optional<Model>& named, const Catalog& catalog,
                          Remarks& remarks);

// hybrids.cpp
inline bool is_megatron_hybrid(const Model& model) {
  return model.has_mixer("mamba2") || model.has_mixer("");
}
std::optional<std::string> why_no_megatron_layers(const Model& model);
void add_layer_kind_flags(const Model& model, FlagGroup& flags);
std::string hybrid_pattern(const Model& model, const std::vector<int>& split);  // "M-M*|M-ME/*E"
// Adds `layer_kinds` to a model's keys, if the flags call for them. `sparse` says which layers have experts.
void read_layer_kind_flags(Arguments& arguments, const std::vector<bool>& sparse, Node& keys);

// stages.cpp
void add_megatron_stages(const Model& model, const Layout& layout, FlagGroup& flags);
void read_megatron_stages(Arguments& arguments, const Model& model, int pp, Reading& reading);

// export.cpp
std::optional<std::string> why_not_megatron(const Job& job);  // what would take code of one's own
Draft megatron_draft(const Job& job, const Layout& layout);

// import.cpp
void use_megatron_names(Arguments& arguments);
void read_megatron_settings(Arguments& arguments, const Model& model, int gpus, Reading& reading);

// checks.cpp
std::optional<std::string> why_megatron_refuses(Arguments arguments);
// Adds the refusals and traps that lie in the variables that the script sets or leaves unset.
void check_megatron_environment(const Variables& environment, std::string_view script, Arguments& arguments,
                                Launch& launch);

// dump.cpp: the arguments that a log starts with; none if it has no such dump.
Arguments read_megatron_dump(std::string_view log, const std::string& path);

}  // namespace meshplan
