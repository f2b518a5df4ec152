// The labels and keys are those of vllm/benchmarks/serve.py and sglang/bench_serving.py.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "calibrate/serving/runs.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan::serve {
namespace {

struct Result {
  std::string_view column;
  std::array<std::string_view, 3> names;  // as printed, in lower case, or as saved
};

constexpr auto kResults = std::to_array<Result>({
    {"requests", {"successful requests", "completed"}},
    {"input_len", {"total input tokens", "total_input_tokens"}},
    {"output_len", {"total generated tokens", "total_output_tokens"}},
    {"concurrency", {"maximum request concurrency", "max request concurrency", "max_concurrency"}},
    {"rate", {"request rate configured (rps)", "traffic request rate", "request_rate"}},
    {"output_tokens_per_s", {"output token throughput (tok/s)", "output_throughput"}},
    {"ttft_ms", {"mean ttft (ms)", "mean_ttft_ms"}},
    {"tpot_ms", {"mean tpot (ms)", "mean_tpot_ms"}},
});

Node row_of(const Node& printed) {
  Node row{.kind = Node::Kind::kMap, .where = printed.where};
  for (const Node& value : printed.children) {
    const auto result = std::ranges::find_if(
        kResults, [&](const Result& each) { return std::ranges::count(each.names, value.key) > 0; });
    const bool is_unset = value.kind != Node::Kind::kScalar || value.text == "not set" ||
                          lower_case(value.text).starts_with("inf");
    if (result != kResults.end() && !value.key.empty() && !is_unset)
      row.children.push_back(Node::scalar(std::string(result->column), value.text, value.where));
  }
  for (const char* needed : {"requests", "input_len", "output_len", "tpot_ms"}) {
    if (row.find(needed) != nullptr) continue;
    throw InputError(row.where,
                     fmt::format("this benchmark result is cut short: it has no '{}'",
                                 std::ranges::find(kResults, needed, &Result::column)->names.front()));
  }
  const int requests = row.find("requests")->as_int(1, kMostRequests);
  for (Node& value : row.children) {
    if (value.key.ends_with("_len"))
      value.text = fmt::format("{:.0f}", std::max(1.0, value.as_positive() / requests));
  }
  if (row.find("rate") != nullptr && row.find("concurrency") != nullptr)
    throw InputError(row.where,
                     "this benchmark limits both its rate and its concurrency; run it with one of the two");
  return row;
}

}  // namespace

std::vector<Node> benchmark_rows(std::string_view text, const std::string& source) {
  std::vector<Node> results;
  const bool is_json =
      trimmed(text).starts_with('{') && text.find("\"mean_tpot_ms\"") != std::string_view::npos;
  if (!is_json && text.find("Serving Benchmark Result") == std::string_view::npos) return {};
  const std::vector<std::string_view> lines = split(text, '\n');
  if (is_json && !trimmed(lines.front()).ends_with('}'))
    return {row_of(parse_json(std::string(text), source))};
  bool is_open = false;
  for (int number = 1; const std::string_view line : lines) {
    const Location where{source, number++};
    const std::size_t colon = line.rfind(':');
    if (is_json && !trimmed(line).empty()) {  // a run is appended as one line
      results.push_back(parse_json(std::string(line), source));
      results.back().where = where;
    } else if (line.find("Serving Benchmark Result") != std::string_view::npos) {
      results.push_back({.kind = Node::Kind::kMap, .where = where});
      is_open = true;
    } else if (line.find("==========") != std::string_view::npos) {
      is_open = false;
    } else if (is_open && colon != std::string_view::npos) {
      results.back().children.push_back(Node::scalar(lower_case(trimmed(line.substr(0, colon))),
                                                     std::string(trimmed(line.substr(colon + 1))), where));
    }
  }
  for (Node& result : results) result = row_of(result);
  return results;
}

}  // namespace meshplan::serve
