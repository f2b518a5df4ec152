// Finds the launch in a file of any kind that diagnose takes: whose it is, its arguments and its GPUs.
#pragma once

#include "tools.hpp"

namespace meshplan {

// What launchers and #SBATCH lines ask for; 0 where they do not say.
struct Allocation {
  int processes = 0;
  int nodes = 0;
  int per_node = 0;
  std::string gpu_kind;  // "a100"
  std::string gpu_hint;  // words that may hold it, such as a partition's name
};

struct LaunchSource {
  Framework framework = Framework::kMegatron;
  Arguments arguments;
  Allocation allocation;
  Variables environment;  // what the script sets, exported or not
  Remarks remarks;
  std::optional<Tool> tool;
  bool tool_is_assumed = false;  // the Trainer's names are tried on any script that has no sign of a tool
};

inline bool is_yaml_name(std::string_view word) { return word.ends_with(".yaml") || word.ends_with(".yml"); }

// `told` is what the user's own flags say of the GPUs, which the script's arithmetic may need.
LaunchSource find_launch(const LaunchInput& input, const Allocation& told);

// allocation.cpp. The variables that Slurm would give the script, and what any scheduler's lines ask for.
Variables scheduler_variables(std::string_view script, const Allocation& told);

// From the words of srun, mpirun, torchrun, deepspeed or accelerate, and else from the script's variables.
Allocation read_allocation(std::span<const std::string> launcher,
                           const std::map<std::string, Words>& variables, const Location& where,
                           Remarks& remarks);

}  // namespace meshplan
