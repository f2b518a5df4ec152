#include <doctest/doctest.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "run_plan.hpp"

namespace meshplan {
namespace {

using testing::Mentions;

std::string small_search(const std::string& flags) { return kSmallJob + flags; }

TEST_CASE("a pin that the stack cannot meet is named as the cause") {
  CHECK(
      run_plan("--model llama3.2-1b --gpus 4 --schedule zero-bubble").prints("has no zero-bubble schedule"));
  CHECK(run_plan("--model llama3.2-1b --gpus 4 --stack deepspeed --pp 2 --sharding zero3 --json")
            .prints("sharding zero3"));
}

TEST_CASE("a search lists ten different plans, fastest first, that estimate to the same numbers") {
  const SmallJobs folder;
  const nlohmann::json json = folder.plan(small_search("--json")).json();
  CHECK(json == folder.plan("search" + small_search("--format json --threads 1")).json());
  CHECK(json["defaulted"].dump() == Mentions{"\"cluster\""});
  CHECK(json["calibrated"] == false);

  const nlohmann::json& counts = json["search"];
  CHECK(counts["candidates"] == counts["invalid"].get<int>() + counts["memory"].get<int>() +
                                    counts["bound"].get<int>() + counts["simulated"].get<int>());
  std::set<nlohmann::json> choices;
  double previous = 0;
  for (const auto& plan : json["plans"]) {
    const nlohmann::json& layout = plan["layout"];
    choices.insert(
        nlohmann::json::array({layout["tp"], layout["pp"], layout["cp"], layout["ep"], layout["sharding"]}));
    CHECK(std::exchange(previous, plan["step_time_s"].get<double>()) <= plan["step_time_s"].get<double>());
    const nlohmann::json alone =
        folder.plan("estimate --json" + flags_of(json["job"]) + flags_of(layout)).json();
    CHECK(alone["step_time_s"] == plan["step_time_s"]);
  }
  CHECK(choices.size() == 10);
}

TEST_CASE("the printed command explains the recommended plan, whatever its file is called") {
  const SmallJobs folder;
  folder.write("it's $(touch oops), big.yaml", folder.read("small.yaml") + "seq_len: 1024\n");
  for (const std::string pins :
       {"--gpus 3", "--gpus 4 --global-batch 8 --pp 2 --schedule dualpipe --any-stack",
        "--gpus 2 --global-batch 4 --stage-layers 3/5 --pp 2 --dp-overlap false"}) {
    CAPTURE(pins);
    const std::string search = "--model it*.yaml --top 1 --micro-batch 1,2 " + pins;
    const nlohmann::json winner = folder.plan(search + " --json").json()["recommended"];
    std::string command = folder.plan(search).out;
    command = command.substr(command.find("plan estimate"));
    command = command.substr(0, command.find("\n  plan estimate"));
    if (command.ends_with('\n')) command.pop_back();
    const nlohmann::json explained = folder.shell(command + " --json").json();
    for (const char* key : {"job", "layout", "step_time_s"}) CHECK(explained[key] == winner[key]);
  }
  CHECK_FALSE(folder.has("oops"));
}

TEST_CASE("export, --save and the days follow the recommended plan, and --allow-tight moves them all") {
  const Workspace work;
  work.write("unsure.yaml", "extends: megatron\nruntime: {memory_error: 0.3}\n");  // so the fastest is tight
  const std::string job =
      " --model llama8b --gpus 8 --global-batch 32 --pp 1 --cp 1 --stack unsure.yaml --json ";
  for (const std::string flag : {"", "--allow-tight"}) {
    CAPTURE(flag);
    const nlohmann::json json = work.plan(fmt::format("{}--tokens 1T --save p.yaml {}", job, flag)).json();
    const nlohmann::json& best = json["recommended"];
    CHECK(json["plans"][0]["memory"]["verdict"] == "tight");
    CHECK(best["memory"]["verdict"] == (flag.empty() ? "fits" : "tight"));
    const nlohmann::json saved = work.plan("estimate --plan p.yaml --json").json();
    CHECK(saved["layout"] == best["layout"]);
    CHECK(saved["training"] == best["training"]);
    CHECK(work.plan(fmt::format("export{}{}", job, flag)).json()["layout"] == best["layout"]);
  }
  CHECK(work.plan("export --nth 1" + job).json()["layout"] == work.plan(job).json()["plans"][0]["layout"]);
}

TEST_CASE("pins limit the plans, and their cost is against the free winner") {
  const SmallJobs folder;
  const double free = folder.plan(small_search("--top 1 --json")).json()["plans"][0]["step_time_s"];
  const nlohmann::json pinned = folder.plan(small_search("--tp 2,4 --recompute full --json")).json();
  for (const auto& plan : pinned["plans"]) CHECK(plan["layout"]["tp"] > 1);
  CHECK(pinned["pins_cost"].get<double>() ==
        doctest::Approx(pinned["plans"][0]["step_time_s"].get<double>() / free - 1));
}

TEST_CASE("the Pareto front trades time for memory, and a margin is kept free") {
  const nlohmann::json json =
      SmallJobs().plan(small_search("--pareto --memory-margin 60GiB --pp 1 --cp 1 --json")).json();
  const nlohmann::json& front = json["pareto"];
  REQUIRE(front.size() > 1);
  for (std::size_t i = 1; i < front.size(); ++i) {
    CHECK(front[i]["step_time_s"] >= front[i - 1]["step_time_s"]);
    CHECK(front[i]["memory"]["headroom_gib"] > front[i - 1]["memory"]["headroom_gib"]);
  }
  for (const auto& plan : json["plans"]) {
    if (plan["memory"]["verdict"] == "fits") CHECK(plan["memory"]["headroom_gib"] >= 60);
  }
}

TEST_CASE("when nothing fits, the answer is no, with the fewest GPUs that would do") {
  const Workspace folder;
  const std::string job = "--model llama70b --global-batch 8 --offload none --vpp 1 --cp 1 --top 1 --gpus ";
  const Outcome outcome = folder.plan(job + "2 --json --html page.html");
  const nlohmann::json json = outcome.json();
  CHECK(outcome.code == 1);
  CHECK(json["plans"] == nlohmann::json::array());
  CHECK(json["closest"]["memory"]["verdict"] == "oom");
  CHECK(folder.read("page.html") == Mentions{"Nothing fits"});
  CHECK(folder.plan(job + json["fewest_gpus"].dump()).code == 0);
}

TEST_CASE("when no layout is valid, the answer is no, with the reason") {
  const Outcome outcome = SmallJobs().plan(small_search("--tp 3"));
  CHECK(outcome.code == 1);
  CHECK(outcome.out == Mentions{"No layout is valid"});
}

TEST_CASE("lists compare the best plan of each job") {
  const SmallJobs folder;
  const std::string job = "--model small.yaml --seq-len 2k --global-batch 4 --top 1 --json ";
  const Outcome outcome =
      folder.plan(job + "--cluster h100,a100 --gpus 1,2 --precision bf16,fp8 --html page.html");
  const nlohmann::json each = outcome.json()["comparison"];
  CHECK(outcome.code == 0);
  REQUIRE(each.size() == 8);
  CHECK(each[3]["plans"] == folder.plan(job + "--gpus 2 --precision fp8").json()["plans"]);
  CHECK(each[7]["why_none_valid"].get<std::string>() == Mentions{"cannot run fp8"});
  CHECK(folder.read("page.html") == Mentions{"Side by side"});

  CHECK(folder.plan(job + "--gpus 2 --cluster a100 --precision fp8").code == 2);
  CHECK(folder.plan(job + "--gpus 2 --cluster h100,h2000").code == 2);
}

TEST_CASE("a count with a thousands separator is not silently a list") {
  const SmallJobs folder;
  const std::string job =
      "--model small.yaml --tp 1 --pp 1 --cp 1 --micro-batch 1 --sharding zero1 --json --gpus ";
  CHECK(folder.plan(job + "1,024").json()["job"]["gpus"] == 1024);
  CHECK(folder.plan(job + "8,192").err == Mentions{"write 8192"});
}

TEST_CASE("CSV has a line for each plan, and nothing else") {
  const Outcome outcome = SmallJobs().plan(small_search("--top 3 --format csv | cut -d, -f1"));
  CHECK(outcome.out == "rank\n1\n2\n3\n");
}

}  // namespace
}  // namespace meshplan
