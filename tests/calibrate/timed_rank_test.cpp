// Holds the time model to single ranks of the real frameworks on a GPU. `./dev time-rank` measures the table.
// Only torchtitan's times on the host were read from it.
#include <doctest/doctest.h>

#include <cmath>
#include <map>

#include "meshplan/calibrate/accuracy.hpp"
#include "meshplan/calibrate/runs.hpp"
#include "meshplan/input/catalog.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/table.hpp"
#include "meshplan/simulate/estimate.hpp"

namespace meshplan {
namespace {

struct TimedRank {
  Seconds kernels;
  Seconds step;
  Seconds predicted_kernels;
  Seconds predicted_step;
};

std::map<std::string, TimedRank> timed_ranks() {
  const std::string path = MESHPLAN_SOURCE_DIR "/tests/data/measured/timed.csv";
  DescriptorCache descriptors{Catalog()};
  const std::vector<Node> rows = parse_tables(read_text(path), path, run_columns()).tables.at(0).rows;
  std::map<std::string, TimedRank> ranks;
  for (const Node& row : rows) {
    const auto [label, measured, job, layout] = read_run(row, descriptors);
    const Estimate predicted = estimate(job, layout);
    TimedRank& rank = ranks[label.id];
    rank.step = measured.step_time.value_or(Seconds{});
    rank.predicted_step = predicted.step_time;
    for (const char* column : {"gemm_s", "attention_s", "other_s"})
      rank.kernels += kSecond * row.find(column)->as_number();
    for (const Part part : {Part::kGemm, Part::kAttention, Part::kMemoryBound, Part::kOptimizer})
      rank.predicted_kernels += predicted.time[part];
  }
  return ranks;
}

TEST_CASE("a rank's kernels take as long as on the real frameworks") {
  std::vector<double> errors;
  std::vector<double> steps_that_never_wait;
  for (const auto& [id, rank] : timed_ranks()) {
    errors.push_back(rank.predicted_kernels / rank.kernels - 1);
    if (rank.kernels > 0.85 * rank.step) steps_that_never_wait.push_back(rank.predicted_step / rank.step - 1);
  }
  CHECK(summarise_errors(errors).mean < 0.15);
  CHECK(summarise_errors(steps_that_never_wait).mean < 0.1);
}

TEST_CASE("each further dense layer costs torchtitan's host what was measured") {
  const std::map<std::string, TimedRank> ranks = timed_ranks();
  for (const std::string job : {"8b", "70b-tp", "eager-8b", "eager-70b-tp"}) {
    CAPTURE(job);
    const TimedRank& shallow = ranks.at("torchtitan-" + job + "-short");
    const TimedRank& deep = ranks.at("torchtitan-" + job + "-short-deep");
    // One job's steps scatter by about this much.
    CHECK(std::abs((deep.predicted_step - shallow.predicted_step) / (deep.step - shallow.step) - 1) < 0.15);
  }
}

}  // namespace
}  // namespace meshplan
