// The speed table of docs/search.md: whole processes of `plan`, on one thread, against their budgets.
// `bench --all` also runs DeepSeek-V3's exhaustive search, which takes minutes.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <vector>

#include "meshplan/core/format.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/table.hpp"
#include "meshplan/layout/settings.hpp"
#include "process.hpp"

namespace meshplan {
namespace {

constexpr int kRepeats = 5;
constexpr Bytes kMegabyte{1e6};

struct Budget {
  Seconds time;
  Bytes memory;
};

ProcessRun run_search(const std::string& flags, int repeats = kRepeats) {
  std::vector<std::string> words;
  std::istringstream stream(flags + " --threads 1 --json");
  for (std::string word; stream >> word;) words.push_back(word);
  return run_plan(words, repeats);
}

std::string against(const ProcessRun& run, Budget budget) {
  const bool holds = run.wall <= budget.time && run.peak_memory <= budget.memory;
  return fmt::format("{:>9} {:>9} {:>4.0f} MB  {:>6.0f} ms {:>4.0f} MB {:<6}", format_time(run.wall),
                     format_time(run.cpu), run.peak_memory / kMegabyte, budget.time / kMillisecond,
                     budget.memory / kMegabyte, holds ? "ok" : "MISSED");
}

std::vector<std::string> estimate_arguments(const Node& row, const std::string& table) {
  std::vector<std::string> words{"estimate", "--any-stack"};
  for (const auto* keys : {&job_keys(), &layout_keys()}) {
    for (const SettingKey& key : *keys) {
      const Node* cell = row.find(key.key);
      if (cell == nullptr) continue;
      std::string flag = "--" + std::string(key.key);
      std::ranges::replace(flag, '_', '-');
      words.push_back(flag);
      words.push_back(cell->text.ends_with(".yaml") ? relative_to(table, cell->text) : cell->text);
    }
  }
  return words;
}

// One pass finds the slowest few runs, which are then timed properly.
void time_estimates() {
  constexpr std::size_t kRetimed = 10;
  const std::string table = MESHPLAN_SOURCE_DIR "/tests/data/measured/runs.csv";
  const std::vector<Node> rows = parse_tables(read_text(table), table, {"id", "set"}).tables.at(0).rows;
  std::vector<std::pair<Seconds, const Node*>> by_time;
  Bytes most_memory;
  for (const Node& row : rows) {
    const ProcessRun run = run_plan(estimate_arguments(row, table), 1);
    by_time.emplace_back(run.cpu, &row);
    most_memory = std::max(most_memory, run.peak_memory);
  }
  std::ranges::sort(by_time, std::greater{}, &std::pair<Seconds, const Node*>::first);
  by_time.resize(std::min(kRetimed, by_time.size()));

  ProcessRun slowest;
  for (const auto& [time, row] : by_time) {
    const ProcessRun run = run_plan(estimate_arguments(*row, table), kRepeats);
    if (run.wall > slowest.wall) slowest = run;
  }
  slowest.peak_memory = most_memory;
  fmt::print("{:<54} {}\n", fmt::format("estimate, the slowest of {} measured runs", rows.size()),
             against(slowest, {5 * kMillisecond, 30 * kMegabyte}));
}

void time_search(const std::string& flags, Budget budget, bool also_exhaustive) {
  const ProcessRun run = run_search(flags);
  const nlohmann::json answer = nlohmann::json::parse(run.output);
  const auto candidates = answer.at("search").at("candidates").get<double>();
  fmt::print("{:<54} {} {:>10} {:>9} {:>9}", flags, against(run, budget),
             format_integer(static_cast<std::int64_t>(candidates)),
             answer.at("search").at("simulated").get<int>(), format_count(candidates / (run.wall / kSecond)));
  std::fflush(stdout);
  if (also_exhaustive) {
    const ProcessRun full = run_search(flags + " --exhaustive", 1);
    const bool same = nlohmann::json::parse(full.output).at("plans") == answer.at("plans");
    fmt::print(" {:>6.0f}x{}", full.wall / run.wall, same ? "" : "  THE PLANS DIFFER");
  }
  fmt::print("\n");
}

void time_growth(const std::string& job, const std::string& flag, int size) {
  const ProcessRun small = run_search(fmt::format("{} {} {}", job, flag, size));
  const ProcessRun large = run_search(fmt::format("{} {} {}", job, flag, 10 * size));
  const double ratio = large.wall / small.wall;
  fmt::print("{:<54} {:>9} to {:>9}: {:.2f}x of 3x {}\n", fmt::format("{} {} {}", job, flag, size),
             format_time(small.wall), format_time(large.wall), ratio, ratio < 3 ? "ok" : "MISSED");
}

void run_benchmark(bool all) {
  fmt::print("{:<54} {:>9} {:>9} {:>7}  {:<24} {:>10} {:>9} {:>9} {}\n", "", "wall", "CPU", "memory",
             "   budget", "candidates", "simulated", "a second", "exhaustive");
  time_estimates();
  time_search("--model llama70b --gpus 64", {15 * kMillisecond, 50 * kMegabyte}, true);
  time_search("--model llama405b --gpus 16384", {500 * kMillisecond, 200 * kMegabyte}, true);
  time_search("--model deepseek-v3 --gpus 2048", {150 * kMillisecond, 100 * kMegabyte}, all);
  time_search("--model llama405b --gpus 131072 --global-batch 16384", {2 * kSecond, 200 * kMegabyte}, true);

  for (const auto& [command, time] : std::initializer_list<std::pair<std::string, Seconds>>{
           {"--model qwen3-32b --gpus 8 --tuning lora", 50 * kMillisecond},
           {"serve --model llama70b --gpus 32", 100 * kMillisecond},
           {"serve --model deepseek-v3 --cluster gb200 --gpus 72 --disaggregate true,false", 1 * kSecond},
           {"size --model deepseek-v3 --tokens 14.8T --days 60", 2.5 * kSecond}}) {
    fmt::print("{:<54} {}\n", command,
               against(run_search(command, time > kSecond ? 1 : kRepeats), {time, 200 * kMegabyte}));
  }

  fmt::print("\nWith --exhaustive\n");
  for (const std::string job :
       {"--model llama8b --gpus 24", "--model llama70b --gpus 24", "--model mixtral-8x7b --gpus 24"}) {
    fmt::print("{:<54} {}\n", job,
               against(run_search(job + " --exhaustive", 1), {20 * kSecond, 200 * kMegabyte}));
  }

  fmt::print("\nWith ten times the last value\n");
  time_growth("--model llama70b", "--gpus", 64);
  time_growth("--model llama405b", "--gpus", 1024);
  time_growth("--model deepseek-v3", "--gpus", 2048);
  time_growth("--model llama70b --gpus 64", "--global-batch", 512);
  time_growth("--model llama405b --gpus 16384", "--global-batch", 2048);
  time_growth("--model deepseek-v3 --gpus 2048", "--global-batch", 2048);
}

}  // namespace
}  // namespace meshplan

int main(int argc, char** argv) {
  const bool all = argc == 2 && std::string(argv[1]) == "--all";
  if (argc > 1 && !all) {
    std::fputs("usage: bench [--all]\n", stderr);
    return 2;
  }
  try {
    meshplan::run_benchmark(all);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}
