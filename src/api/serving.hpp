// What `export`, `calibrate`, `validate`, `list` and `show` do when they are asked about serving.
#pragma once

#include <optional>
#include <vector>

#include "api/invocation.hpp"

namespace meshplan::api {

// `flags`, and those of `plan serve`'s job, load and layout that are not among them.
std::vector<Flag> with_serving_flags(std::vector<Flag> flags);

// Each gives nothing if the call is about training.
std::optional<Answer> export_deployment(const Invocation& call);
std::optional<Answer> calibrate_engine(const Invocation& call);

void write_executable(const Invocation& call, const std::string& path, const std::string& text);

}  // namespace meshplan::api
