// Users' scripts rely on flags and JSON keys. golden/interface.txt lists them; MESHPLAN_UPDATE=1 adds new
// ones but never takes one away.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "run_plan.hpp"
#include "support/golden.hpp"

namespace meshplan {
namespace {

using Promises = std::set<std::string>;

// An estimate, a job, a layout and a point of `plan size` have the same keys wherever they are nested, so
// each is listed once.
void add_keys(Promises& promises, const std::string& path, const nlohmann::json& value) {
  if (value.is_array()) {
    for (const auto& item : value) add_keys(promises, path + "[]", item);
  }
  if (!value.is_object()) return;
  std::string owner = path;
  if (path.find('.') != std::string::npos && value.contains("layout")) {
    if (value.contains("time")) owner = "estimate";
    if (value.contains("efficiency")) owner = "size_point";
  }
  for (const auto& [key, inner] : value.items()) {
    const std::string name = std::string(owner).append(".").append(key);
    promises.insert("key " + name);
    // What is under these is named by the data, or listed elsewhere.
    const std::set<std::string> open{"comparison", "constants", "descriptor", "parts", "settings"};
    if (open.contains(key)) continue;
    add_keys(promises, key == "job" || key == "layout" ? key : name, inner);
  }
}

constexpr const char* kMakeInputs = R"(set -e
job='--model small.yaml --gpus 4 --seq-len 2048 --global-batch 16'
echo 'torch.OutOfMemoryError: CUDA out of memory.' > oom.log
sed -E 's/(iteration \(ms\): )/\11/' "$SOURCE/docs/examples/pretrain_llama70b.log" > slow.log
plan export $job --tp 4 --pp 1 --recompute full --out slow.sh
plan estimate $job --tp 4 --recompute full --save changed.yaml
plan check changed.yaml --update
sed -i 's/2048$/4096/' changed.yaml
echo 'model: nothing' > broken.yaml
printf '\tGPU0\tGPU1\tCPU Affinity\nGPU0\t X \tNV18\t0-47\nGPU1\tNV18\t X \t0-47\n' > topology.txt
sed -n '1p; /^aic-h100,dgx-h100,1,8,all_reduce/p' "$SOURCE/tests/data/measured/collectives.csv" > links.csv
cat > runs.csv <<END
id,sweep,model,gpus,tp,seq_len,global_batch,step_time_s,peak_allocated_gib,peak_reserved_gib,oom
a,s,small.yaml,4,1,2048,16,0.09,9,10,false
b,s,small.yaml,4,2,2048,16,0.11,6,7,false
c,s,small.yaml,4,4,2048,16,0.15,4,5,false
END
printf 'id,model,gpus,tp,oom\nd,llama70b,8,1,true\ne,small.yaml,4,3,false\n' > failed.csv
)";

// Between them these runs of every command give each key a value, so that the keys under it show too.
std::vector<std::string> json_commands() {
  const std::string job = kSmallJob;
  const std::string run = "--tokens 10B --price 2 ";
  const std::string script = "$SOURCE/docs/examples/pretrain_llama70b";
  return {"search" + job + "--tp 4 --pareto --nic-gbps 100 --memory-margin 1GiB",
          "search" + job + "--tp 3 --precision bf16,fp8",
          "search" + job + "--tp 4 --memory-margin 99.9%",
          "search" + job + run + "--tp 4 --save saved.yaml",
          "estimate" + job + run + "--pp 2 --schedule dualpipe --any-stack",
          "estimate --model llama8b --gpus 8 --micro-batch 8",
          "export" + job + "--tp 2 --pp 1 --out run.sh",
          "export" + job + "--tp 1 --pp 1 --to deepspeed",
          "diagnose " + script + ".sh --no-search --log slow.log",
          "diagnose " + script + ".sh --no-search --log oom.log",
          "diagnose slow.sh",
          "size --model small.yaml --seq-len 2048 --max-gpus 16 --days 9 --budget 9000 " + run +
              "--save sized.yaml",
          "check saved.yaml sized.yaml --update",
          "check $SOURCE/tests/data/formats/v1/plan.yaml sized.yaml changed.yaml broken.yaml --suggest",
          "validate runs.csv failed.csv links.csv",
          "calibrate --quick --out profile.yaml",
          "calibrate --from runs.csv links.csv --cluster dgx-h100 --out fitted.yaml",
          "calibrate --from topology.txt --cluster dgx-h100 --out cluster.yaml",
          "calibrate" + job + "--tp 4 --shapes-only --out shapes.csv",
          "list",
          "show llama8b",
          "show deepseek-v3",
          "show dgx-h100",
          "show megatron",
          "show h100-sxm",
          "show nvlink4",
          "completion bash",
          "man"};
}

Promises present_interface() {
  const SmallJobs folder;
  Promises promises;
  const nlohmann::json manual = folder.plan("man --json").json();
  for (const auto& command : manual["commands"]) {
    std::string prefix = "flag " + command["name"].get<std::string>() + " ";
    for (const auto& flag : command["flags"]) promises.insert(prefix + flag.get<std::string>());
  }
  const Outcome made = folder.shell(kMakeInputs);
  REQUIRE_MESSAGE(made.code == 0, made.err);
  for (const std::string& arguments : json_commands()) {
    const Outcome run =
        folder.shell("MESHPLAN_PROBE=$SOURCE/tests/cli/mock-probe plan " + arguments + " --json");
    add_keys(promises, arguments.substr(0, arguments.find(' ')), run.json());
  }
  return promises;
}

TEST_CASE("no flag or JSON key goes away, and none arrives unnoticed") {
  const std::string path = "tests/cli/golden/interface.txt";
  Promises all = present_interface();
  std::istringstream frozen(testing::source_text(path));
  for (std::string promise; std::getline(frozen, promise);) {
    const bool is_gone = all.insert(promise).second;
    CHECK_MESSAGE(!is_gone, promise << " is gone");
  }
  std::string text;
  for (const std::string& promise : all) text += promise + '\n';
  testing::check_golden(path, text);
}

TEST_CASE("the reference lists the commands and flags as they are") {
  const std::string page = testing::source_text("docs/reference.md");
  const std::string marker =
      "<!-- The rest of this page is the output of `plan man --format markdown`. -->\n\n";
  const std::size_t start = page.find(marker);
  REQUIRE(start != std::string::npos);
  testing::check_golden("docs/reference.md",
                        page.substr(0, start) + marker + run_plan("man --format markdown").out);
}

}  // namespace
}  // namespace meshplan
