// The settings of fine-tuning: adapters, the formats of weights, and fused kernels.
#pragma once

#include <string>

#include "meshplan/layout/settings.hpp"

namespace meshplan {

// Whether the settings ask for something that belongs to the Hugging Face stack, which is then the default.
bool suits_hf_trainer(const Node& settings);

// Both start from the stack's options. The first comes before the job's size, whose defaults it changes. The
// second comes after its precision, and sets the defaults of the other formats, of the loss and of dropout.
void read_adapters(const Node& settings, ResolvedJob& resolved);
void read_weights_and_kernels(const Node& settings, ResolvedJob& resolved);

// As the settings spell them: "all" or "q/v"; "embedding/output" or nothing.
std::string spelling_of(const LoraTargets& targets);
std::string also_trained(const Lora& lora);

}  // namespace meshplan
