// `scan_time` and the scans' backward passes were read off these timings, so this only keeps them in step.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "cost/pricer.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/table.hpp"
#include "ops/blocks.hpp"
#include "support/scenario.hpp"

namespace meshplan {

TEST_CASE("the scans of Mamba-2 and DeltaNet take as long as the reference kernels did") {
  const std::string path = MESHPLAN_SOURCE_DIR "/hardware/measurements/scans.csv";
  std::vector<Node> rows = parse_tables(read_text(path), path, {"kernel", "heads"}).tables.at(0).rows;
  rows.pop_back();  // other work shared the card
  for (const Node& row : rows) {
    const auto cell = [&](const char* column) { return row.find(column)->text; };
    const bool mamba = cell("kernel") == "mamba2";
    const std::string model = !mamba                  ? "qwen3-next-80b-a3b"
                              : cell("heads") == "64" ? "nemotron3-nano"
                                                      : "nemotron3-super";
    const auto [job, layout] = testing::scenario(
        fmt::format("model: {}, cluster: dgx-h200, gpus: 1, seq_len: {}, global_batch: {}, micro_batch: {}",
                    model, cell("seq_len"), cell("batch"), cell("batch")));
    const ops::BlockRow blocks(job.model);
    const auto operations = ops::training_operations(job, layout, blocks[blocks.kind_of_layer(0)]).operations;
    const auto scan =
        std::ranges::find(operations, mamba ? "state-space scan" : "delta rule", &ops::Operation::name);
    REQUIRE(scan != operations.end());
    const cost::Pricer pricer(job, layout);
    const Seconds both = pricer.of(scan->work).compute + pricer.of(ops::backward_of(*scan)).compute;
    CAPTURE(model);
    CHECK(both / kMicrosecond ==
          doctest::Approx(row.find("forward_us")->as_number() + row.find("backward_us")->as_number())
              .epsilon(0.1));
  }
}

}  // namespace meshplan
