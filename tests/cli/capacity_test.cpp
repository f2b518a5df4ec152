#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <string>

#include "run_plan.hpp"

namespace meshplan {
namespace {

// Small enough, and pinned far enough, for a sanitizer build to search it some tens of times.
std::string small_job(const std::string& more) {
  return "--model llama3.2-1b --seq-len 2048 --global-batch 256 --pp 1 --cp 1 --tokens 100B " + more;
}

}  // namespace

TEST_CASE("--tokens gives search and estimate the same run, and only --price gives it a cost") {
  const auto searched = run_plan(small_job("--gpus 16 --top 2 --price 2 --json")).json()["plans"];
  const auto& run = searched[0]["training"];
  const double steps = run["steps"];
  CHECK(steps == 190'735);  // 100e9 / (256 x 2,048), rounded up
  CHECK(run["days"].get<double>() * 86400 * run["goodput"].get<double>() ==
        doctest::Approx(steps * searched[0]["step_time_s"].get<double>()));
  CHECK(run["cost"].get<double>() == doctest::Approx(2 * 16 * 24 * run["days"].get<double>()));
  CHECK(searched[1]["training"]["days"] >= run["days"]);

  CHECK(run_plan("estimate " + small_job("--gpus 16 --json")).json()["training"]["cost"].is_null());
  CHECK(run_plan("estimate " + small_job("--gpus 16 --format csv")).prints(",days,gpu_hours,energy_mwh"));
  CHECK(run_plan("estimate --model llama8b --gpus 8 --price 2").complains("needs --tokens"));
}

TEST_CASE("a saved plan gives every command the same layout, from any folder, under any flags") {
  const Workspace work;
  work.write("models/ours.yaml", "extends: llama3.2-1b\nlayers: 8\n");
  work.write("plans/.keep", "");
  const auto winner =
      work.plan("--model models/ours.yaml --gpus 8 --global-batch 16 --save plans/a.yaml --json")
          .json()["recommended"];

  const auto estimated = work.shell("cd plans && plan estimate --plan a.yaml --json").json();
  CHECK(estimated["layout"] == winner["layout"]);
  CHECK(estimated["step_time_s"] == winner["step_time_s"]);
  CHECK(work.plan("--plan plans/a.yaml --json").json()["plans"][0]["layout"] == winner["layout"]);
  CHECK(work.plan("check plans --json").json()["plans"][0]["estimate"]["layout"] == winner["layout"]);
  CHECK(work.plan("estimate --plan plans/a.yaml --seq-len 1k --json").json()["job"]["seq_len"] == 1024);
  CHECK(work.plan("--plan plans/a.yaml --gpus 8,16 --save b.yaml").code == 2);
}

TEST_CASE("size finds a count that meets the days, where one node fewer does not") {
  const Workspace work;
  const std::string job = small_job("--max-gpus 128 --days 0.5 --price 2 ");
  const Outcome sized = work.plan("size " + job + "--save p.yaml --html p.html --json");
  REQUIRE(sized.code == 0);
  const auto answer = sized.json()["answer"];
  const int gpus = answer["job"]["gpus"];
  const double slow = 1 + answer["error_band"]["relative"].get<double>();
  CHECK(answer["training"]["days"].get<double>() * slow <= 0.5);
  const auto fewer =
      work.plan(small_job("--top 1 --json --gpus " + std::to_string(gpus - 8))).json()["recommended"];
  CHECK((fewer.is_null() || fewer["training"]["days"].get<double>() * slow > 0.5));
  CHECK(sized.json()["cheapest"]["training"]["cost"] <= answer["training"]["cost"]);
  CHECK(sized.json()["cheapest"]["training"]["slow_days"] <= 0.5);

  CHECK(work.read("p.html").find("<svg") != std::string::npos);
  CHECK(work.plan("check p.yaml --json").json()["plans"][0]["requirements"][0]["limit"] == 0.5);
}

TEST_CASE("size chooses between clusters by cost, and says when the goal is out of reach") {
  const auto chosen = [](const std::string& prices) {
    const Outcome sized =
        run_plan("size " + small_job("--max-gpus 16 --days 9 --cluster h100,b200 --json --price " + prices));
    return sized.json()["answer"]["job"]["cluster"];
  };
  CHECK(chosen("2,2") == "dgx-b200");
  CHECK(chosen("2,20") == "dgx-h100");

  const Outcome late = run_plan("size " + small_job("--max-gpus 16 --days 0.01"));
  CHECK(late.code == 1);
  CHECK(late.prints("the fastest is 16 GPUs"));
  CHECK(run_plan("size --model llama405b --max-gpus 8").code == 1);
  CHECK(run_plan("size --model llama8b --max-gpus 56 --tp 7").prints("heads"));
  CHECK(run_plan("size --model llama8b --days 3").complains("--tokens"));
  CHECK(run_plan("size --model llama8b --tokens 1T --budget 1M").complains("--price"));
}

TEST_CASE("check exits with its worst result, and reports every plan in every format") {
  const Workspace work;
  const std::string plan = "model: llama3.2-1b\ngpus: 8\nglobal_batch: 8\ntp: 1\npp: 1\ncp: 1\n";
  work.write("plans/good.yaml", plan);
  CHECK(work.plan("check plans").code == 0);
  work.write("plans/<slow> & late.yaml", plan + "require: {max_step_time_s: 0.001}\n");
  CHECK(work.plan("check plans").code == 1);
  work.write("plans/typo.yaml", plan + "sequence_length: 8\n");

  const Outcome all = work.plan("check plans --junit out.xml --json");
  CHECK(all.code == 2);
  CHECK(all.complains("plans/typo.yaml:7"));
  CHECK(all.json()["summary"] ==
        nlohmann::json{{"plans", 3}, {"holds", 1}, {"fails", 1}, {"malformed", 1}, {"unwritten", 0}});
  const std::string xml = work.read("out.xml");
  CHECK(xml.find(R"(tests="3" failures="1" errors="1")") != std::string::npos);
  CHECK(xml.find("&lt;slow&gt; &amp; late") != std::string::npos);
  CHECK(work.plan("check plans --format markdown").prints("unknown key"));
  CHECK(work.plan("check plans --json --threads 1").out == work.plan("check plans --json --threads 4").out);
  CHECK(work.shell("mkdir empty && plan check empty").code == 2);
}

TEST_CASE("check takes a profile for all plans, and blames it for what moves") {
  const Workspace work;
  work.write("plans/a.yaml", "model: llama3.2-1b\ngpus: 8\nglobal_batch: 64\ntp: 1\npp: 1\ncp: 1\n");
  work.write("slow.yaml", "gpu: h100-sxm\ntraining_rate: 0.7\n");
  REQUIRE(work.plan("check plans --update").code == 0);
  const Outcome slower = work.plan("check plans --calibration slow.yaml");
  CHECK(slower.code == 1);
  CHECK(slower.prints("slow.yaml"));
}

TEST_CASE("a profile of links that the cluster lacks says so") {
  const Workspace work;
  work.write("ib.yaml", "gpu: h100-sxm\nlinks: {ib-ndr: {latency: 9 us}}\n");
  const std::string job = "estimate --model llama8b --gpus 16 --calibration ib.yaml --cluster ";
  CHECK(work.plan(job + "dgx-h100").prints("calibrates links"));
  CHECK(work.plan(job + "aws-p5").prints("nothing that applies"));
}

TEST_CASE("an update leaves the plan itself as it was") {
  const Workspace work;
  const std::string plan = "# ours\nmodel: llama3.2-1b   # for now\ngpus: 8\nglobal_batch: 8\npp: 1\n";
  work.write("p.yaml", plan);
  CHECK(work.plan("check p.yaml --update").prints("1 lock written"));
  CHECK(work.read("p.yaml") == plan);
  CHECK(work.shell("ls -A").out == "p.yaml\np.yaml.lock\n");
}

// After a change to the cost model, `plan check docs/examples --update` records the new baselines.
TEST_CASE("the example plans hold, under the command of each CI example") {
  for (const std::string example : {"github-actions.yml", "gitlab-ci.yml"}) {
    const Workspace work;
    const Outcome outcome = work.shell(
        R"sh(cp -r "$SOURCE/docs/examples/plans" .
             grep '^ *plan check' "$SOURCE/docs/examples/)sh" +
        example + R"sh(" > step.sh
             GITHUB_STEP_SUMMARY=summary.md bash -eo pipefail step.sh)sh");
    INFO(outcome.out, outcome.err);
    CHECK(outcome.code == 0);
    CHECK(outcome.prints("3 plans: 3 held"));
    CHECK(work.has("plans.xml"));
  }
}

TEST_CASE("no output is written over an input, another output or a plan's comments") {
  const Workspace work;
  const std::string model = "extends: llama3.2-1b\n";
  const std::string plan = "model: ./m.yaml\ngpus: 8  # one node\ntp: 2\n";
  work.write("m.yaml", model);
  work.write("p.yaml", plan);
  for (const char* command :
       {"estimate --model m.yaml --gpus 8 --save ./m.yaml", "estimate --plan p.yaml --html m.yaml",
        "estimate --plan p.yaml --trace p.yaml", "estimate --plan p.yaml --save p.yaml",
        "estimate --plan p.yaml --html x --trace x", "estimate --plan p.yaml --save x.json",
        "check --junit p.yaml m.yaml"}) {
    CAPTURE(std::string(command));
    CHECK(work.plan(command).code == 2);
  }
  CHECK(work.read("m.yaml") == model);
  CHECK(work.read("p.yaml") == plan);
  CHECK(work.shell("plan estimate --plan p.yaml --trace /dev/stdout | true; exit ${PIPESTATUS[0]}").code ==
        0);
}

TEST_CASE("a saved plan keeps a margin in percent, and its whole shard group on more nodes") {
  const Workspace work;
  work.plan("estimate " + small_job("--gpus 8 --sharding zero3 --memory-margin 5% --save p.yaml"));
  CHECK(work.read("p.yaml").find("memory_margin: 5%") != std::string::npos);
  CHECK(work.plan("--plan p.yaml --nodes 16 --json").json()["plans"][0]["layout"]["shard_group"] == 128);
}

TEST_CASE("a plan saved to a stream, or to a real folder under /dev, finds its model") {
  const Workspace work;
  work.write("m.yaml", "extends: llama3.2-1b\n");
  const std::string save = "plan estimate --model m.yaml --gpus 8 --save ";
  CHECK(work.shell(save + "/dev/fd/3 3>p.yaml && plan check p.yaml").code == 0);
  CHECK(work.shell("d=$(mktemp -d -p /dev/shm || mktemp -d); trap 'rm -r $d' EXIT; " + save +
                   "$d/p.yaml && plan check $d/p.yaml")
            .code == 0);
}

TEST_CASE("check finds a layout with the headroom required, and plans behind a link") {
  const Workspace work;
  work.write("team/p.json",
             R"({"model": "llama8b", "gpus": 8, "pp": 1, "cp": 1, "require": {"min_headroom_gib": 40}})");
  CHECK(work.plan("--model llama8b --gpus 8 --pp 1 --cp 1 --json")
            .json()["plans"][0]["memory"]["peak_reserved_gib"] > 40);
  CHECK(work.shell("mkdir top && ln -s ../team top/team && ln -s . top/self && plan check top").code == 0);
  CHECK(work.plan("check team typo.lock").code == 2);
}

}  // namespace meshplan
