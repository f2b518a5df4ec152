// Launches, logs and slips of the kinds that people really make. The right answers are read off each file, or
// are those of the public run that it is modelled on.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "run_plan.hpp"

namespace meshplan {
namespace {

class Troublesome : public Workspace {
 public:
  Troublesome() {
    shell(R"sh(cp "$SOURCE"/tests/data/troublesome/* "$SOURCE"/docs/examples/pretrain_llama70b.* .
      slip() { sed "$2" pretrain_llama70b.sh > "$1"; }
      slip bs_space.sh '/--global-batch-size/s/$/ /'
      slip endash.sh 's/--use-distributed/–use-distributed/'
      slip local.sh 's/^PP=4/PP=4; f(){ local PP=2; }; f/'
      slip read.sh 's/^PP=4/PP=1; read PP X <<< "4 1"/'
      cp recipe.yaml recipe; cp titan-config.py titan.PY
      head -c -1 pretrain_llama70b.log > unended.log)sh");
  }

  [[nodiscard]] nlohmann::json estimate(const std::string& command) const {
    return plan(command + " --json").json();
  }
};

TEST_CASE("each kind of launch is read as the job that it starts") {
  const Troublesome folder;
  for (
      const auto& [command, wanted] : std::initializer_list<std::pair<std::string, std::string>>{
          {"recipe.yaml --gpus 8",
           R"({"model": "qwen2.5-14b", "seq_len": 16384, "micro_batch": 2, "global_batch": 64, "sharding": "zero3", "recompute": "full"})"},
          {"accelerate.sh --model llama8b",
           R"({"gpus": 8, "sharding": "zero3", "micro_batch": 2, "global_batch": 64, "seq_len": 4096})"},
          {"length.sh --model qwen2.5-14b", R"({"seq_len": 65536, "verdict": "oom"})"},
          {"wrapper-defaults.sh --model qwen3-8b --gpus 8",
           R"({"precision": "bf16", "sharding": "zero1", "seq_len": 4096, "verdict": "fits"})"},
          {"titan-config.py --gpus 16 --model llama8b", R"({"cp": 4, "seq_len": 32768, "micro_batch": 2})"},
          {"titan.PY --gpus 16 --model llama8b", R"({"cp": 4})"},
          {"recipe --gpus 8", R"({"seq_len": 16384})"},
          {"gpu-kind.sh", R"({"cluster": "dgx-a100"})"},
          {"outer.sbatch", R"({"gpus": 32, "tp": 2, "global_batch": 256, "seq_len": 8192})"},
          {"pbs.sh", R"({"gpus": 32})"},
          {"count-in-arithmetic.sh --model qwen2.5-7b --gpus 8", R"({"global_batch": 512})"},
          {"two-runs.log", R"({"gpus": 32})"},
          {"model-name.sh", R"({"model": "qwen2.5-7b"})"},
          {"savers.sh --model qwen2.5-7b", R"({"liger": true, "verdict": "fits"})"},
          {"pure-bf16.toml --cluster dgx-h200", R"({"verdict": "fits"})"},
          {"offload-param.json --model qwen2.5-32b --gpus 1 --cluster h100-nvl --seq-len 1024 --recompute "
           "full",
           R"({"offload": "parameters"})"},
          {"local.sh", R"({"pp": 4})"}}) {
    CAPTURE(command);
    const nlohmann::json estimate = folder.estimate("diagnose " + command);
    nlohmann::json found = estimate["job"];
    found.update(estimate["layout"]);
    found.update(estimate["memory"]);
    const nlohmann::json expected = nlohmann::json::parse(wanted);
    for (const auto& item : expected.items()) CHECK(found[item.key()] == item.value());
  }
}

TEST_CASE("what a report must say of each") {
  const Troublesome folder;
  for (const auto& [command, said] : std::initializer_list<std::pair<std::string, std::string>>{
           {"diagnose two-runs.log", "2 attempts"},
           {"diagnose gpu-kind.sh --log nemo.log", "8.4"},
           {"diagnose bs_space.sh", "--bf16"},
           {"diagnose endash.sh", "dash"},
           {"diagnose read.sh", "PP"},
           {"diagnose pretrain_llama70b.sh --log cutbatch.log", "Normal"},
           {"diagnose pretrain_llama70b.sh --log oom_then_ok.log", "attempt"},
           {"show config.json", "20 of width 2,048"},
           {"estimate --plan gpu-missing.yaml", "A800"},
           {"calibrate --from runs-one-ms.csv --cluster dgx-h100 --out p.yaml", "runs-one-ms.csv:"},
           {"validate runs-oom.csv", "ran out of memory"},
           {"estimate --model llama70b --gpus 64 --tp 4 --pp 8 --cluster cluster-rate.yaml", "training_rate"},
           {"--model llama8b --gpus 8 --global-batch 4M", "512 sequences"},
           {"--model llama8b --gpus 8 --tokens 15", "15T"}}) {
    const Outcome outcome = folder.plan(command);
    INFO(command, "\n", outcome.out, outcome.err);
    CHECK((outcome.prints(said) || outcome.complains(said)));
  }
  CHECK(folder.plan("diagnose megatron-deepspeed.sh").code == 0);
  CHECK(folder.plan("diagnose experts-list.log").code != 2);
}

TEST_CASE("jobs that once misled get the verdicts and the bands of their real runs") {
  const Troublesome folder;
  CHECK(folder.estimate("estimate --plan v100.yaml")["memory"]["verdict"] == "oom");
  CHECK(folder.estimate("estimate --plan trainer-defaults.yaml")["memory"]["verdict"] != "oom");
  CHECK(folder.estimate("estimate --plan ep-overlap.yaml")["memory"]["verdict"] == "fits");
  const nlohmann::json selective =
      folder.estimate("diagnose moe-selective.toml --cluster dgx-b200 --loss chunked")["memory"];
  CHECK(selective["verdict"] == "fits");
  CHECK(selective["peak_reserved_gib"].get<double>() == doctest::Approx(141.79).epsilon(0.08));
  CHECK(folder.estimate("diagnose band.toml")["error_band"]["relative"].get<double>() >= 0.1);
  const nlohmann::json eager = folder.estimate("diagnose titan-moe-speed.toml");
  CHECK(eager["tokens_per_s_per_gpu"].get<double>() == doctest::Approx(11'500).epsilon(0.1));
  CHECK(eager["memory"]["peak_reserved_gib"].get<double>() == doctest::Approx(73.3).epsilon(0.08));
}

TEST_CASE("a whole last line counts without its newline, and a bare DeepSpeed script names no tool") {
  const Troublesome folder;
  const auto data_wait = [&](const std::string& log) {
    const std::string json = folder.estimate("diagnose pretrain_llama70b.sh --log " + log).dump();
    return json.substr(json.find("data_wait_s"), 20);
  };
  CHECK(data_wait("unended.log") == data_wait("pretrain_llama70b.log"));
  folder.write("ds.sh", folder.plan("export --model llama8b --gpus 8 --stack deepspeed").out);
  CHECK_FALSE(folder.plan("diagnose ds.sh").prints("Trainer"));
}

TEST_CASE("no output replaces an input, however that was reached") {
  const Workspace folder;
  folder.write("parent.yaml", "extends: llama8b\n");
  folder.write("child.yaml", "extends: parent.yaml\n");
  folder.write("a.yaml", "extends: dgx-h100\n");
  folder.write("b.yaml", "extends: dgx-h200\n");
  folder.shell(
      "mkdir ours; cp \"$SOURCE\"/tests/data/troublesome/config.json ours; cp "
      "\"$SOURCE\"/tests/data/troublesome/runs-good.csv r1.csv; cp r1.csv r2.csv");
  const std::string before = folder.shell("cat *.* ours/*").out;
  for (const char* command :
       {"--model child.yaml --gpus 8 --save parent.yaml",
        "estimate --model ours --gpus 8 --trace ours/config.json",
        "--model llama8b --gpus 8 --cluster a.yaml,b.yaml --html b.yaml", "validate --plot r1.csv r2.csv",
        "serve --model child.yaml --gpus 1 --save parent.yaml"}) {
    CAPTURE(std::string(command));
    CHECK(folder.plan(command).complains("would be lost"));
  }
  CHECK(folder.shell("cat *.* ours/*").out == before);
}

}  // namespace
}  // namespace meshplan
