// To and from the Hugging Face Trainer, with PEFT, and the tools that are built on it.
#pragma once

#include "launch/export/draft.hpp"

namespace meshplan {

// import.cpp. Adapters, which Megatron's wrappers spell in the same way.
void read_adapter_arguments(Arguments& arguments, Reading& reading);

// What is the same under DDP, FSDP and DeepSpeed: the length, the kernels, the optimizer and the adapters.
void read_trainer_recipe(Arguments& arguments, Reading& reading);

// All of a launch that does not use DeepSpeed.
void read_trainer_settings(Arguments& arguments, int gpus, Reading& reading);

// export.cpp
std::optional<std::string> why_not_trl(const Job& job);
std::optional<std::string> why_not_axolotl(const Job& job);
Draft trl_draft(const Job& job, const Layout& layout);
Draft axolotl_draft(const Job& job, const Layout& layout);

}  // namespace meshplan
