// Finds the launch in a file of any kind that diagnose takes: whose it is, its arguments and its GPUs.
#pragma once

#include "arguments.hpp"

namespace meshplan {

// What launchers and #SBATCH lines ask for; 0 where they do not say.
struct Allocation {
  int processes = 0;
  int nodes = 0;
  int per_node = 0;
  std::string gpu_kind;  // "a100"
};

struct LaunchSource {
  Framework framework = Framework::kMegatron;
  Arguments arguments;
  Allocation allocation;
  Variables environment;  // what the script sets, exported or not
  Remarks remarks;
};

LaunchSource find_launch(const LaunchInput& input);

// allocation.cpp. The variables that Slurm would give the script.
Variables slurm_variables(std::string_view script);

// From the words of srun, mpirun, torchrun, deepspeed or accelerate, and else from the script's variables.
Allocation read_allocation(std::span<const std::string> launcher,
                           const std::map<std::string, Words>& variables, const Location& where,
                           Remarks& remarks);

}  // namespace meshplan
