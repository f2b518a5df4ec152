// Holds the memory model to the frameworks' own code. `./dev trace-memory` measures the table, and no
// constant is fitted to it.
#include <doctest/doctest.h>

#include <cmath>

#include "meshplan/calibrate/accuracy.hpp"
#include "meshplan/calibrate/runs.hpp"
#include "meshplan/input/catalog.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/table.hpp"
#include "train/simulate/stages.hpp"

namespace meshplan {

TEST_CASE("a rank's peak, and what one layer keeps, are those traced on the real frameworks") {
  const std::string path = MESHPLAN_SOURCE_DIR "/tests/data/measured/traced.csv";
  DescriptorCache descriptors{Catalog()};
  const std::vector<Node> rows = parse_tables(read_text(path), path, run_columns()).tables.at(0).rows;
  std::vector<double> peaks;
  std::vector<double> layers;
  for (const Node& row : rows) {
    const auto [label, traced, job, layout] = read_run(row, descriptors);
    CAPTURE(label.id);
    const Stages stages = build_stages(job, layout);
    const Bytes peak = peaks_of(estimate_memory(job, layout, stages), traced.memory_rank).allocated;
    peaks.push_back(peak / traced.peak_allocated.value_or(Bytes{}) - 1);
    CHECK(std::abs(peaks.back()) < 0.14);

    const Bytes layer = stages.costs.recomputed[stages.row.kind_of_layer(3)].kept;
    layers.push_back(layer / kMiB / row.find("layer_kept_mib")->as_number() - 1);
    // Megatron was traced without Transformer Engine, and its own layers keep the queries and keys twice.
    CHECK(std::abs(layers.back()) < (job.stack.name == "megatron" ? 0.18 : 0.08));
  }
  CHECK(summarise_errors(peaks).mean < 0.027);
  CHECK(summarise_errors(layers).mean < 0.026);
}

}  // namespace meshplan
