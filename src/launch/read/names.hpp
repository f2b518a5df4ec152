// Models and GPUs as scripts, schedulers and logs name them.
#pragma once

#include <optional>
#include <string>

#include "meshplan/layout/settings.hpp"

namespace meshplan {

// A checkpoint's folder, or the built-in model that a name such as Qwen/Qwen2.5-7B-Instruct is a tuning of.
std::optional<Model> model_of_checkpoint(const Node& name, DescriptorCache& descriptors);

// The built-in cluster of the GPU that a text such as "gpu-a100-40gb" or "NVIDIA H100 PCIe" names; empty for
// none.
std::string cluster_of_gpu(std::string_view text, const Catalog& catalog);

}  // namespace meshplan
