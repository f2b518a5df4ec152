// `plan export` and `plan diagnose`, end to end.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "run_plan.hpp"

namespace meshplan {
namespace {

const std::string kLaunchJob = " --model llama8b --gpus 16 --global-batch 32 --cp 1";

TEST_CASE("export takes the search's Nth plan, and diagnose gives it back") {
  for (const std::string framework : {"megatron", "torchtitan", "deepspeed"}) {
    CAPTURE(framework);
    const Workspace folder;
    const std::string flags = framework + kLaunchJob;
    const nlohmann::json planned = folder.plan("search --top 2 --json --stack " + flags).json()["plans"][1];
    REQUIRE(folder.plan("export --nth 2 --slurm --out run.sh --to " + flags).code == 0);
    const nlohmann::json diagnosed = folder.plan("diagnose run.sh --no-search --json").json();
    for (const char* key : {"job", "layout", "step_time_s"}) CHECK(diagnosed[key] == planned[key]);
  }
}

TEST_CASE("a fine-tune that is exported reads back as the same job") {
  for (const std::string tool : {"trl", "axolotl"}) {
    for (const std::string job : {"--gpus 1 --tuning qlora --cluster rtx-4090",
                                  "--gpus 8 --tuning lora --lora-rank 64", "--gpus 8 --liger"}) {
      const std::string flags = fmt::format("--to {} {}", tool, job);
      CAPTURE(flags);
      const Workspace folder;
      const nlohmann::json planned =
          folder.plan("export --json --model llama8b --seq-len 2048 --out run.sh " + flags).json();
      const nlohmann::json read = folder.plan("diagnose run.sh --json").json();
      CHECK(read["step_time_s"] == planned["step_time_s"]);
      CHECK(read["memory"] == planned["memory"]);
    }
  }
}

TEST_CASE("export refuses what the framework cannot run, with the reason") {
  for (const auto& [flags, reason] : std::initializer_list<std::pair<std::string, std::string>>{
           {"--to torchtitan --model llama70b --gpus 64 --tp 16", "KV heads"},
           {"--to deepspeed --pp 2 --sharding zero3 --schedule 1f1b" + kLaunchJob, "zero3"},
           {"--to megatron --pp 2 --schedule dualpipe" + kLaunchJob, "dualpipe"},
           {"--to torchtitan --model gpt2 --gpus 8 --dropout 0", "none of its families"},
           {"--to megatron --stack nanotron" + kLaunchJob, "nanotron"},
           {"--to megatrn" + kLaunchJob, "did you mean 'megatron'"}}) {
    const Outcome outcome = run_plan("export " + flags);
    CAPTURE(outcome.err);
    CHECK(outcome.code == 2);
    CHECK(outcome.out.empty());
    CHECK(outcome.complains(reason));
  }
  CHECK(run_plan("export --to megatron --model llama405b --gpus 1").code == 1);
}

TEST_CASE("names from a user's files stay text in the script") {
  for (const std::string framework : {"megatron", "torchtitan", "deepspeed"}) {
    const Workspace folder;
    folder.write("it's $(touch ran) \"m\".yaml",
                 "extends: llama8b\nname: \"a`touch ran`$(touch ran)'; touch ran\\ntouch "
                 "ran\\nEND_OF_CONFIG\\n# meshplan: tp: 3\"\n");
    folder.write("bin/srun", "#!/bin/bash\nexec \"$@\"\n");
    folder.write("bin/torchrun", "#!/bin/bash\ntouch launched\n");
    const Outcome outcome =
        folder.shell("plan export --slurm --gpus 8 --global-batch 8 --model it*.yaml --to " + framework +
                     " > run.sh && chmod +x bin/* && PATH=$PWD/bin:$PATH bash run.sh && plan diagnose run.sh "
                     "--no-search --json");
    CAPTURE(outcome.err);
    CHECK(outcome.json()["job"]["model"] == "it's $(touch ran) \"m\".yaml");
    CHECK(folder.has("launched"));
    CHECK_FALSE(folder.has("ran"));
  }
}

TEST_CASE("diagnose never runs the script") {
  const Workspace folder;
  const Outcome outcome = folder.shell(
      "(echo 'touch ran; X=$(touch ran) Y=`touch ran`; eval touch ran; echo > ran'; "
      "cat $SOURCE/docs/examples/pretrain_llama70b.sh) > run.sh; plan diagnose run.sh --no-search");
  CHECK(outcome.code == 0);
  CHECK_FALSE(folder.has("ran"));
}

TEST_CASE("diagnose gives an oom job the cures that estimate gives") {
  const Workspace folder;
  const std::string flags =
      " --model llama8b --gpus 8 --global-batch 64 --tp 1 --pp 1 --micro-batch 4 --recompute none --sharding "
      "zero1 --offload none --cp 1";
  const Outcome exported = folder.plan("export --no-search --out run.sh" + flags);
  CHECK(exported.complains("run out of memory"));
  const Outcome diagnosed = folder.plan("diagnose run.sh --no-search --json");
  CHECK(diagnosed.code == 0);
  CHECK_FALSE(diagnosed.json()["cures"].empty());
  nlohmann::json cures = diagnosed.json()["cures"];
  CHECK(cures.dump().find("--tensor-model-parallel-size") != std::string::npos);
  for (nlohmann::json& cure : cures) cure.erase("flags");
  CHECK(cures == folder.plan("estimate --json" + flags).json()["cures"]);
}

TEST_CASE("a crash in the log gets cures, though the job was predicted to fit") {
  const Workspace folder;
  folder.write("job.log", "torch.OutOfMemoryError: CUDA out of memory.\n");
  const nlohmann::json found =
      folder.plan("diagnose $SOURCE/docs/examples/pretrain_llama70b.sh --log job.log --no-search --json")
          .json();
  CHECK(found["memory"]["verdict"] == "fits");
  CHECK(found["improvements"].empty());
  CHECK_FALSE(found["cures"].empty());
  for (const nlohmann::json& cure : found["cures"])
    CHECK(cure["memory_gib"] < found["memory"]["peak_reserved_gib"]);
}

TEST_CASE("on nodes that are not full, a TP group stays on one node") {
  CHECK(run_plan("export --no-search --model llama8b --gpus 12 --global-batch 96 --tp 4")
            .prints("--nnodes 3 --nproc_per_node 4"));
}

TEST_CASE("a file that is no log is refused") {
  const Outcome outcome =
      run_plan("diagnose $SOURCE/docs/examples/pretrain_llama70b.sh --log $SOURCE/LICENSE");
  CHECK(outcome.code == 2);
  CHECK(outcome.complains("LICENSE: has no progress line"));
}

}  // namespace
}  // namespace meshplan
