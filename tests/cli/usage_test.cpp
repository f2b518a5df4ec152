// What holds for every command: flags, errors, exit codes, and where output goes.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "run_plan.hpp"

namespace meshplan {
namespace {

using testing::Mentions;

bool lacks_program(const std::string& name) { return Workspace().shell("command -v " + name).code != 0; }

TEST_CASE("a mistake gets one line on stderr and exit code 2") {
  const SmallJobs folder;
  const std::string estimate = std::string("estimate") + kSmallJob;
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"estimat", "did you mean 'estimate'?"},
      {"--modle llama8b", "did you mean '--model'?"},
      {"--micro-batch-size 2", "did you mean '--micro-batch'?"},
      {"--batch 2", "'--global-batch', '--batch-tokens' or '--micro-batch'"},
      {"-gpus 8", "did you mean '--gpus'?"},
      {estimate + "--top 3", "it belongs to `plan search`"},
      {estimate + "--tp 2 --tp 4", "--tp: given more than once"},
      {estimate + "--tp --pp 2", "--tp: needs a value"},
      {estimate + "--tp=", "--tp: needs a value"},
      {estimate + "--tp-overlap=", "--tp-overlap: needs a value"},
      {"check --update=maybe .", "--update: expected true or false"},
      {estimate + "--schedule", "needs a value: gpipe, 1f1b"},
      {estimate + "--tp 1,2", "--tp: "},
      {estimate + "--tp -2", "--tp: "},
      {estimate + "--tp 3", "tp 3"},
      {estimate + "--tp-overlap maybe", "--tp-overlap: "},
      {estimate + "stray", "unexpected argument 'stray'"},
      {estimate + "--format jsno", "did you mean 'json'?"},
      {estimate + "--json --format csv", "contradicts --json"},
      {estimate + "--trace-detail tasks", "needs --trace"},
      {kSmallJob + std::string("--top 0"), "--top: "},
      {"--model llama70c --gpus 8", "did you mean 'llama70b'?"},
      {"--model llama8b", "gpus"},
      {"show", "needs NAME|FILE"},
      {"completion fish", "bash, zsh"}};
  for (const auto& mistake : mistakes) {
    CAPTURE(mistake.first);
    const Outcome outcome = folder.plan(mistake.first);
    CHECK(outcome.code == 2);
    CHECK(outcome.out.empty());
    CHECK(outcome.err == Mentions{mistake.second});
    CHECK(outcome.err.find('\n') == outcome.err.size() - 1);
  }
}

TEST_CASE("a switch is bare, or takes true or false") {
  const SmallJobs folder;
  const auto graphs = [&](const std::string& flags) {
    return folder.plan("estimate " + flags + kSmallJob + "--json")
        .json()["layout"]["cuda_graphs"]
        .get<bool>();
  };
  for (const char* on : {"--cuda-graphs", "--cuda-graphs true", "--cuda-graphs=yes", "--cuda_graphs TRUE"})
    CHECK(graphs(on));
  for (const char* off : {"", "--cuda-graphs false", "--cuda-graphs=no"}) CHECK_FALSE(graphs(off));
  CHECK(run_plan("show --json llama8b").json()["name"] == "llama3.1-8b");
  CHECK(run_plan("--json show llama8b").json()["name"] == "llama3.1-8b");
}

TEST_CASE("operands keep their order around switches") {
  const nlohmann::json plans =
      run_plan("check a.yaml --json b.yaml --suggest false c.yaml -- d.yaml").json()["plans"];
  std::string order;
  for (const auto& plan : plans) order += plan["file"].get<std::string>().front();
  CHECK(order == "abcd");
}

TEST_CASE("after -- a word is an operand") {
  const SmallJobs folder;
  CHECK(folder.shell("cp small.yaml ./--help; plan show --json -- --help").json()["layers"] == 8);
}

TEST_CASE("every command has help with examples, within 100 columns") {
  CHECK(run_plan("--version").out.starts_with("meshplan "));
  const Outcome overview = run_plan("--help");
  const nlohmann::json manual = run_plan("man --json").json();
  for (const auto& command : manual["commands"]) {
    const std::string name = command["name"];
    CAPTURE(name);
    CHECK(overview.out == Mentions{"\n  " + name + " "});
    CHECK_FALSE(command["examples"].empty());
    const Outcome help = run_plan(name + " --help");
    CHECK(help.code == 0);
    for (const auto& flag : command["flags"])
      CHECK(help.out == Mentions{"  " + flag.get<std::string>() + " "});
    CHECK(run_plan(name + " -h | awk 'length > 100'").out.empty());
  }
}

TEST_CASE("a closed pipe is quiet, and leaves the exit code alone") {
  // The reader has gone before plan starts.
  const Outcome outcome = Workspace().shell("exec 3> >(true); wait $!; plan list >&3");
  CHECK(outcome.code == 0);
  CHECK(outcome.err.empty());
}

TEST_CASE("a full disk is an error") {
  const Outcome outcome = run_plan("show llama8b > /dev/full");
  CHECK(outcome.code == 2);
  CHECK(outcome.err == Mentions{"cannot write to standard output"});
}

TEST_CASE("a file that cannot be written is an error that leaves the old one whole") {
  const SmallJobs folder;
  folder.write("old", "precious");
  for (const std::string flag : {"--html", "--trace"}) {
    const std::string command = std::string("plan estimate") + kSmallJob + "--json " + flag;
    const Outcome no_folder = folder.shell(command + " missing/new");
    CHECK(no_folder.code == 2);
    CHECK(no_folder.out.empty());
    CHECK(no_folder.err == Mentions{"missing/new"});
    CHECK(folder.shell("ulimit -f 1; " + command + " old").code == 2);
    CHECK(folder.read("old") == "precious");
  }
  CHECK(folder.shell("ls -A").out == "experts.yaml\nold\nsmall.yaml\n");
}

TEST_CASE("colour appears only on a terminal, and never under NO_COLOR" *
          doctest::skip(lacks_program("script"))) {
  const Workspace folder;
  CHECK(folder.shell("TERM=xterm script -qec 'plan show llama8b' /dev/null").prints("\x1b["));
  const Outcome plain =
      folder.shell("TERM=xterm NO_COLOR=1 script -qec 'plan show llama8b; plan oops' /dev/null");
  CHECK(plain.prints("Parameters"));
  CHECK_FALSE(plain.prints("\x1b"));
  CHECK_FALSE(folder.shell("TERM=xterm plan show llama8b").prints("\x1b"));
}

TEST_CASE("long work shows its progress on a terminal" * doctest::skip(lacks_program("script"))) {
  const Workspace folder;
  folder.shell(R"(
    TERM=xterm script -qfc 'echo $$ > pid; exec plan --model deepseek-v3 --gpus 2048 --exhaustive --threads 1' log &
    for try in {1..600}; do grep -qs 'Searching.*%' log && break; sleep 0.1; done
    kill $(cat pid); wait)");
  CHECK(folder.read("log") == Mentions{"Searching"});
}

TEST_CASE("bash completes commands, flags, words, names and files") {
  const SmallJobs folder;
  const auto offers = [&](const std::string& words) {
    return folder
        .shell("source <(plan completion bash); COMP_WORDS=(plan " + words +
               "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _plan; echo -n \"${COMPREPLY[*]}\"")
        .out;
  };
  CHECK(offers("est") == "estimate");
  CHECK(offers("--par") == "--pareto");
  CHECK(offers("estimate --par").empty());
  CHECK(offers("estimate --schedule zero") == "zero-bubble zero-bubble-2p");
  CHECK(offers("--gpus 8 --sharding = no") == "none");
  CHECK(offers("--stack nano") == "nanotron");
  CHECK(offers("estimate --model sma") == "small.yaml");
  CHECK(offers("list cl") == "clusters");
}

TEST_CASE("zsh completes likewise" * doctest::skip(lacks_program("zsh"))) {
  const Workspace folder;
  folder.write("try.zsh", R"(
    compdef() {}; compset() { false }; _files() {}; compadd() { shift; print -rn -- "$*" }
    source <(plan completion zsh)
    words=(plan estimate --dispatcher ""); CURRENT=4; _plan)");
  CHECK(folder.shell("zsh -f try.zsh").out == "alltoall deepep");
}

TEST_CASE("the man page formats without a warning" * doctest::skip(lacks_program("groff"))) {
  const Outcome page = run_plan("man | groff -man -ww -Tascii -P-cbou");
  CHECK(page.err.empty());
  for (const char* text : {"plan estimate", "--micro-batch", "EXIT CODES", "MESHPLAN_PATH"})
    CHECK(page.out == Mentions{text});
}

}  // namespace
}  // namespace meshplan
