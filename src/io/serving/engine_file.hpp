// Reads an engine's file, and hardware/serving.yaml.
#pragma once

#include <string>

#include "meshplan/input/catalog.hpp"
#include "serve/job.hpp"

namespace meshplan::serve {

// With the defaults that `version` has on that GPU. An empty version is the current one.
Engine load_engine(const Catalog& catalog, const Node& reference, const Gpu& gpu,
                   const Node* version = nullptr);

// Overrides the constants that `map` names.
void update_constants(EngineConstants& constants, const Node& map);
std::string constant_text(const EngineConstant& constant, const EngineConstants& constants);

std::optional<std::string> released_format(const Model& model);
CommonConstants common_constants(const Gpu& gpu);

}  // namespace meshplan::serve
