#include "probe/host/arguments.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "probe/host/error.hpp"
#include "probe/host/text.hpp"

namespace meshplan {
namespace {

using Words = std::vector<std::string>;

constexpr int kLargestInt = std::numeric_limits<int>::max();

struct CommandSyntax {
  std::string name;
  ProbeCommand command;
  Words flags;
};

[[noreturn]] void bad_usage(const std::string& why) { throw ProbeError(ProbeExit::kBadInput, why); }

bool among(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

CommandSyntax syntax_of(const std::string& name) {
  const std::array<CommandSyntax, 4> commands = {{
      {"measure", ProbeCommand::kMeasure, {"--out", "--quick", "--device", "--shapes", "--progress"}},
      {"verify", ProbeCommand::kVerify, {"--quick", "--device", "--shapes"}},
      {"bench",
       ProbeCommand::kBench,
       {"--sets", "--quick", "--device", "--shapes", "--pdl", "--tune-cublas"}},
      {"devices", ProbeCommand::kDevices, {}},
  }};
  for (const CommandSyntax& syntax : commands) {
    if (syntax.name == name) return syntax;
  }
  bad_usage(concat("unknown command '", name, "': use measure, verify, bench or devices"));
}

bool* switch_of(const std::string& flag, ProbeOptions& options) {
  if (flag == "--quick") return &options.quick;
  if (flag == "--progress") return &options.progress;
  if (flag == "--pdl") return &options.pdl;
  return flag == "--tune-cublas" ? &options.tune_cublas : nullptr;
}

void set_value(const std::string& flag, const std::string& value, ProbeOptions& options) {
  if (value.empty() || value.starts_with("--")) bad_usage(flag + " needs a value");
  if (flag == "--out") options.out = value;
  if (flag == "--shapes") options.shapes = value;
  if (flag == "--device") options.device = static_cast<int>(parse_integer(flag, value, 0, kLargestInt));
  if (flag == "--sets") {
    const Words known = {"square", "bf16", "fp8", "fp8-fast", "fp8-block", "decode", "deep", "grouped"};
    options.sets = split(value, ',');
    for (const std::string& set : options.sets) {
      if (!among(known, set)) bad_usage(concat("unknown set '", set, "': use ", join(known, ", ")));
    }
  }
}

}  // namespace

ProbeOptions parse_arguments(const Words& words) {
  if (words.empty() || words[0] == "help" || among(words, "--help") || among(words, "-h")) return {};
  if (among(words, "--version")) return {.command = ProbeCommand::kVersion};

  const CommandSyntax syntax = syntax_of(words[0]);
  ProbeOptions options{.command = syntax.command};
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::size_t equals = words[i].find('=');
    const std::string flag = words[i].substr(0, equals);
    if (!among(syntax.flags, flag)) {
      bad_usage(concat(syntax.name, " does not take '", flag, "'", syntax.flags.empty() ? "" : ": it takes ",
                       join(syntax.flags, ", ")));
    }
    if (bool* on = switch_of(flag, options)) {
      if (equals != std::string::npos) bad_usage(flag + " takes no value");
      *on = true;
    } else if (equals != std::string::npos) {
      set_value(flag, words[i].substr(equals + 1), options);
    } else {
      ++i;
      set_value(flag, i < words.size() ? words[i] : "", options);
    }
  }
  if (options.command == ProbeCommand::kMeasure && options.out.empty())
    bad_usage("measure needs --out FILE or DIR");
  return options;
}

std::string usage() {
  return R"(plan-probe measures what a GPU really does, for `plan calibrate`.

Usage:
  plan-probe measure --out FILE|DIR   Time GEMMs, attention, memory and launches (about a minute)
  plan-probe verify                   Check meshplan's Hopper GEMM kernels against an FP64 reference
  plan-probe bench                    Time those kernels against cuBLASLt
  plan-probe devices                  List the visible GPUs

Options:
  --device N      The GPU to use. Default: the local rank under srun or mpirun, else 0
  --quick         Fewer shapes
  --shapes FILE   A CSV file of shapes: extra ones for measure, the only ones for verify and bench
  --progress      measure: print `progress DONE TOTAL LABEL` lines
  --sets LIST     bench: any of square, bf16, fp8, fp8-fast, fp8-block, decode, deep, grouped.
                  Default: all but fp8-fast
  --pdl           bench: chain our launches by programmatic dependent launch
  --tune-cublas   bench: also race the fastest of cuBLASLt's next seven choices

Exit codes: 0 done, 1 a check or CUDA failed, 2 bad input, 3 no driver or no suitable GPU.)";
}

Task find_task(const std::function<const char*(const char*)>& environment) {
  // MPI comes first: under mpirun inside a Slurm job, Slurm's variables describe MPI's own daemon.
  constexpr std::array<std::array<const char*, 2>, 6> kLaunchers = {{
      {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_SIZE"},
      {"MPI_LOCALRANKID", "PMI_SIZE"},
      {"PALS_LOCAL_RANKID", "PMI_SIZE"},
      {"LOCAL_RANK", "WORLD_SIZE"},
      {"SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"},
  }};
  for (const auto& [rank_name, size_name] : kLaunchers) {
    const char* rank = environment(rank_name);
    if (rank == nullptr || *rank == '\0') continue;
    const auto local_rank = static_cast<int>(parse_integer(rank_name, rank, 0, kLargestInt));
    const char* size = environment(size_name);
    return {local_rank, local_rank > 0 || (size != nullptr && std::string_view(size) != "1")};
  }
  return {};
}

int choose_device(std::optional<int> flag, const Task& task, int visible_gpus) {
  const int device = flag.value_or(visible_gpus == 1 ? 0 : task.local_rank.value_or(0));
  if (device < visible_gpus) return device;
  if (flag) bad_usage(concat("there is no GPU ", device, ": the last visible one is ", visible_gpus - 1));
  bad_usage(
      concat("local rank ", device, " has no GPU: ", visible_gpus, " are visible; start one task per GPU"));
}

}  // namespace meshplan
