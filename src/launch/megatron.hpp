// To and from the arguments of Megatron-LM's pretrain_gpt.py. Arguments go by the names of its own dump.
#pragma once

#include <optional>
#include <string_view>

#include "draft.hpp"

namespace meshplan {

// megatron_model.cpp
FlagGroup megatron_model_flags(const Model& model);
Words megatron_model_caveats(const Model& model);  // where those flags build a slightly different model

// The model that the flags build. `named` stands for it if it is the same, or if the flags do not say.
Model read_megatron_model(Arguments& arguments, const std::optional<Model>& named, const Catalog& catalog,
                          Remarks& remarks);

// megatron_stages.cpp
void add_megatron_stages(const Model& model, const Layout& layout, FlagGroup& flags);
void read_megatron_stages(Arguments& arguments, const Model& model, int pp, Reading& reading);

// megatron_export.cpp
std::optional<std::string> why_not_megatron(const Job& job);
Draft megatron_draft(const Job& job, const Layout& layout);

// megatron_import.cpp
void use_megatron_names(Arguments& arguments);
void read_megatron_settings(Arguments& arguments, const Model& model, int gpus, Reading& reading);

// megatron_checks.cpp
std::optional<std::string> why_megatron_refuses(Arguments arguments);

// megatron_dump.cpp: the arguments that a log starts with; none if it has no such dump.
Arguments read_megatron_dump(std::string_view log, const std::string& path);

}  // namespace meshplan
