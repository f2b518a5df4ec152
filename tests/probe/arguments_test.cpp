#include "probe/host/arguments.hpp"

#include <doctest/doctest.h>

#include <map>

#include "refusal.hpp"

namespace meshplan {
namespace {

std::string usage_refusal(const std::vector<std::string>& words) {
  return refusal_of([&] { parse_arguments(words); });
}

Task task_in(const std::map<std::string, const char*>& environment) {
  return find_task(
      [&](const char* name) { return environment.contains(name) ? environment.at(name) : nullptr; });
}

TEST_CASE("flags take their value after a space or an equals sign") {
  const ProbeOptions options = parse_arguments({"measure", "--out", "a=b.csv", "--device=3", "--quick"});
  CHECK(options.command == ProbeCommand::kMeasure);
  CHECK(options.out == "a=b.csv");
  CHECK(options.device == 3);
  CHECK(options.quick);
  CHECK_FALSE(options.progress);
  CHECK(parse_arguments({"bench", "--sets", "square,fp8"}).sets == std::vector<std::string>{"square", "fp8"});
  CHECK(parse_arguments({}).command == ProbeCommand::kHelp);
  CHECK(parse_arguments({"measure", "--help"}).command == ProbeCommand::kHelp);
}

TEST_CASE("a bad command line says what would be right") {
  CHECK(usage_refusal({"mesure"}) == "unknown command 'mesure': use measure, verify, bench or devices");
  CHECK(usage_refusal({"measure"}) == "measure needs --out FILE or DIR");
  CHECK(usage_refusal({"measure", "--out"}) == "--out needs a value");
  CHECK(usage_refusal({"measure", "--out", "--quick"}) == "--out needs a value");
  CHECK(usage_refusal({"verify", "--quick=no"}) == "--quick takes no value");
  CHECK(usage_refusal({"verify", "--out", "x"}) ==
        "verify does not take '--out': it takes --quick, --device, --shapes");
  CHECK(usage_refusal({"verify", "--device", "-1"}).starts_with("--device must be a whole number from 0"));
  CHECK(usage_refusal({"bench", "--sets", "fp4"}) ==
        "unknown set 'fp4': use square, bf16, fp8, fp8-fast, fp8-block, decode, deep, grouped");
}

TEST_CASE("each task of a launcher takes the GPU of its local rank") {
  const Task slurm = task_in({{"SLURM_LOCALID", "5"}, {"SLURM_STEP_NUM_TASKS", "16"}});
  CHECK(slurm.one_of_several);
  CHECK(choose_device({}, slurm, 8) == 5);
  CHECK(choose_device({}, slurm, 1) == 0);  // Bound to one GPU by --gpus-per-task.
  CHECK(choose_device(2, slurm, 8) == 2);
  CHECK(refusal_of([&] { choose_device({}, slurm, 4); }) ==
        "local rank 5 has no GPU: 4 are visible; start one task per GPU");
  CHECK(refusal_of([&] { choose_device(1, {}, 1); }) == "there is no GPU 1: the last visible one is 0");
  CHECK(task_in({{"SLURM_LOCALID", "0"}, {"OMPI_COMM_WORLD_LOCAL_RANK", "3"}}).local_rank == 3);
}

TEST_CASE("a batch script or a single task is not one of several") {
  CHECK_FALSE(task_in({}).one_of_several);
  CHECK_FALSE(task_in({{"SLURM_LOCALID", "0"}, {"SLURM_NTASKS", "8"}}).one_of_several);
  CHECK_FALSE(task_in({{"LOCAL_RANK", "0"}, {"WORLD_SIZE", "1"}}).one_of_several);
  CHECK(task_in({{"LOCAL_RANK", "0"}, {"WORLD_SIZE", "2"}}).one_of_several);
}

}  // namespace
}  // namespace meshplan
