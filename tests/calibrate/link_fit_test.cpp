#include "meshplan/calibrate/link_fit.hpp"

#include <doctest/doctest.h>

#include <initializer_list>
#include <vector>

#include "meshplan/input/files.hpp"
#include "support/clusters.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

// What nccl-tests would measure on whole nodes of `truth`, were the model exact.
std::vector<CollectiveRun> timed_on(const Cluster& truth, Collective op,
                                    std::initializer_list<int> rank_counts) {
  std::vector<CollectiveRun> runs;
  for (const int ranks : rank_counts) {
    for (Bytes size = 16 * kKiB; size <= 4 * kGiB; size *= 8) {
      CollectiveRun& run = runs.emplace_back(CollectiveRun{.op = op, .ranks = ranks, .size = size});
      run.time = predicted_time(truth, run);
    }
  }
  return runs;
}

Cluster h100_with_nics(double gbps) {
  Cluster cluster = cluster_named("dgx-h100");
  set_nic_rate(cluster, gbps * kGbps);
  return cluster;
}

TEST_CASE("a run on some of each node's GPUs has only their NICs") {
  const CollectiveRun run{.op = Collective::kAllGather, .ranks = 8, .nodes = 4, .size = Bytes(8e9)};
  CHECK(predicted_time(ideal_cluster(), run).value() == doctest::Approx(7e9 / (2 * 50e9)));
  CHECK(testing::error_of([] { return links_used_by({.ranks = 32, .nodes = 2}, cluster_named("h100")); }) ==
        testing::Mentions{"16 ranks a node"});
}

TEST_CASE("a fit recovers each link's constants despite an outlier") {
  Cluster truth = cluster_named("dgx-h100");
  truth.tiers[0].constants.ring_efficiency = 0.7;
  truth.tiers[1].constants.ring_efficiency = 0.65;
  std::vector<CollectiveRun> runs = timed_on(truth, Collective::kAllGather, {4, 8, 16, 64});
  *runs[5].time *= 4;

  const LinkFit fit = fit_links(cluster_named("dgx-h100"), runs);
  REQUIRE(fit.links.size() == 2);
  CHECK(fit.cluster.tiers[0].constants.ring_efficiency == doctest::Approx(0.7).epsilon(0.02));
  CHECK(fit.cluster.tiers[1].constants.ring_efficiency == doctest::Approx(0.65).epsilon(0.02));
  CHECK(fit.links[0].error_before > 0.1);
  CHECK(*fit.links[0].error_held_out < 0.02);
  CHECK(fit.warnings.empty());
}

TEST_CASE("all-reduces over a slow network slow its sends too, leave NVLink alone, and raise a warning") {
  const Cluster truth = h100_with_nics(100);
  const LinkFit fit = fit_links(cluster_named("dgx-h100"), timed_on(truth, Collective::kAllReduce, {16}));
  REQUIRE(fit.links.size() == 1);
  const CollectiveRun send{.op = Collective::kSendRecv, .ranks = 16, .size = kGiB};
  CHECK(predicted_time(fit.cluster, send) / predicted_time(truth, send) == doctest::Approx(1).epsilon(0.05));
  REQUIRE(fit.warnings.size() == 1);
  CHECK(fit.warnings.front() == testing::Mentions{"InfiniBand NDR reach only 2"});
}

TEST_CASE("runs that NVLink limits, and that are a little slow, do not lower the network's rate") {
  const Cluster cluster = cluster_named("dgx-h100");
  std::vector<CollectiveRun> runs = timed_on(cluster, Collective::kAllReduce, {16});
  for (CollectiveRun& run : runs) *run.time *= 1.04;
  CHECK(fit_links(cluster, runs).cluster.tiers[1].constants.send_efficiency ==
        doctest::Approx(cluster.tiers[1].constants.send_efficiency));
}

TEST_CASE("no efficiency is fitted above 1, and runs that would need it raise a warning") {
  const LinkFit fit =
      fit_links(h100_with_nics(300), timed_on(h100_with_nics(400), Collective::kAllToAll, {16}));
  CHECK(fit.cluster.tiers[1].constants.all_to_all_efficiency <= 1);
  REQUIRE(fit.warnings.size() == 1);
  CHECK(fit.warnings.front() == testing::Mentions{"faster than InfiniBand NDR can be"});
}

TEST_CASE("timings that no constants explain are refused") {
  CHECK(testing::error_of([] {
          return fit_links(h100_with_nics(100), timed_on(h100_with_nics(400), Collective::kAllToAll, {16}));
        }) == testing::Mentions{"are they of dgx-h100?"});
}

TEST_CASE("a fit that would make most runs worse is not taken") {
  const std::string path = MESHPLAN_SOURCE_DIR "/tests/data/measured/collectives.csv";
  std::vector<CollectiveRun> runs =
      read_collective_table(parse_tables(read_text(path), path, collective_columns()).tables.at(0));
  std::erase_if(runs, [](const CollectiveRun& run) { return run.cluster->text != "gb200-nvl72"; });
  const Cluster racks = cluster_named("gb200-nvl72");
  const LinkFit fit = fit_links(racks, runs);  // twenty racks ran at half the rate of two or three
  CHECK(fit.cluster.tiers[1].latency == racks.tiers[1].latency);
  CHECK(fit.warnings.at(0) == testing::Mentions{"keeps its constants"});
}

TEST_CASE("fitted constants read back onto every tier of their link") {
  const LinkFit fit =
      fit_links(cluster_named("h100"), timed_on(h100_with_nics(300), Collective::kAllToAll, {32}));
  Cluster pod = cluster_named("dgx-superpod");
  apply_links(pod, *parse_yaml(links_yaml(fit), "profile.yaml").find("links"));
  const double fitted = fit.cluster.tiers[1].constants.all_to_all_efficiency;
  CHECK(fitted < 0.75);
  CHECK(pod.tiers[1].constants.all_to_all_efficiency == doctest::Approx(fitted).epsilon(1e-3));
  CHECK(pod.tiers[2].constants.all_to_all_efficiency == doctest::Approx(fitted).epsilon(1e-3));
  CHECK(testing::error_of([&] { apply_links(pod, parse_yaml("efa: {latancy: 1 us}", "profile.yaml")); }) ==
        testing::Mentions{"did you mean 'latency'"});
}

}  // namespace
}  // namespace meshplan
