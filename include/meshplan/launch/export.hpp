// A plan as a shell script that launches it. Comments of the form "# meshplan: key: value" hold the
// settings that the framework's flags cannot, so that read_launch gives the same job and layout back.
#pragma once

#include <string>
#include <vector>

#include "meshplan/launch/advice.hpp"
#include "meshplan/launch/framework.hpp"
#include "meshplan/launch/launch.hpp"
#include "meshplan/simulate/estimate.hpp"

namespace meshplan {

struct ExportedScript {
  std::string text;
  std::vector<std::string> caveats;  // where the launch needs a hand, or will differ; also in its header
};

// The framework's own stack for a release ("0.19" or "0.19.2"), or for the current one if `release` is empty.
// Throws InputError, naming the known releases, for any other.
Stack stack_of_release(const Catalog& catalog, Framework framework, const Node& release);

// Makes the settings' stack that of the release. A stack of one's own must be for that release already.
void choose_release(const Catalog& catalog, const Node& release, Node& settings);

// Whether the stack is for this release, whatever the patch number: is_release(stack, "0.19").
bool is_release(const Stack& stack, std::string_view release);

// "torchtitan 0.3.0": what a script for this stack is written for.
std::string release_title(const Stack& stack, Framework framework);

// Throws InputError, with the reason, for a model or a setting that the framework has no way to run.
void check_exportable(const Job& job, Framework framework);

// The layout must be valid for the job's stack, and that stack the framework's.
ExportedScript export_script(const Job& job, const Estimate& estimate, Framework framework, bool slurm);

// The changes that the launch's release can make, each with what it does to the launch's own flags:
// "--micro-batch-size 2 and drop --fp16". Those stay empty where no flag says it.
std::vector<Change> in_the_launchs_flags(const Launch& launch, std::vector<Change> changes);

}  // namespace meshplan
