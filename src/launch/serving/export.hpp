// The script that starts one worker of a deployment. Its flags were read in vLLM 0.36 (engine/arg_utils.py),
// SGLang 1.0.1 (srt/arg_groups) and the documentation of trtllm-serve.
#pragma once

#include <array>
#include <string>
#include <string_view>

#include "meshplan/launch/export.hpp"
#include "serve/deployment.hpp"

namespace meshplan::serve {

inline constexpr std::array<std::string_view, 3> kServers{"vllm", "sglang", "trtllm"};

// Throws InputError if the job's engine names no server.
ExportedScript export_script(const ServingJob& job, const Deployment& deployment);

}  // namespace meshplan::serve
