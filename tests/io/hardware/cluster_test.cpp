#include "meshplan/hardware/cluster.hpp"

#include <doctest/doctest.h>

#include <string>

#include "support/clusters.hpp"
#include "support/gpus.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

Cluster cluster_from(const std::string& yaml) {
  const testing::ScratchDir scratch;
  return cluster_named(scratch.write("mine.yaml", yaml));
}

std::string refusal_of_tiers(const std::string& tiers) {
  return testing::error_of([&] { return cluster_from("extends: dgx-h100\ntiers:\n  " + tiers); });
}

TEST_CASE("every built-in cluster is whole, and its links get no faster outwards") {
  for (const std::string& name : Catalog().names(DescriptorKind::kCluster)) {
    INFO(name);
    const Cluster cluster = cluster_named(name);
    CHECK(cluster.name == name);
    CHECK(cluster.tiers.back().kind == LinkKind::kNetwork);
    CHECK(cluster.node_power > cluster.gpu.power * cluster.gpus_per_node);
    CHECK(cluster.host_memory > cluster.gpu.memory);
    CHECK(cluster.host_bandwidth > kGBps);
    for (std::size_t i = 1; i < cluster.tiers.size(); ++i) {
      CHECK(cluster.tiers[i].bandwidth <= cluster.tiers[i - 1].bandwidth);
    }
  }
}

TEST_CASE("a GPU's name finds its usual cluster") {
  CHECK(cluster_named("h100").name == "dgx-h100");
  CHECK(cluster_named("H200").name == "dgx-h200");
  CHECK(cluster_named("b200").name == "dgx-b200");
  CHECK(cluster_named("gb200").name == "gb200-nvl72");
  CHECK(cluster_named("a100").name == "dgx-a100");
  for (const Gpu& gpu : built_in_gpus()) CHECK(cluster_named(gpu.name).gpu.name == gpu.name);
  CHECK(cluster_named("a100-40gb").gpu.memory == 40 * kGiB);
  CHECK(cluster_named("RTX 4090").tiers[0].kind == LinkKind::kPcie);
}

TEST_CASE("a suggestion never names another card") {
  const auto refusal = [](const char* name) {
    return testing::error_of([&] { return cluster_named(name); });
  };
  for (const char* name : {"a30", "a40", "l40", "l20", "t4", "b100", "p100", "rtx-4080", "rtx-3080",
                           "rtx-6000", "a10g", "h300", "dgx-b100", "gb10"}) {
    CAPTURE(name);
    CHECK(refusal(name) == testing::Mentions{"'. `plan list`"});
  }
  CHECK(refusal("dxg-h100") == testing::Mentions{"did you mean 'dgx-h100'"});
  CHECK(refusal("dgx-h10") == testing::Mentions{"did you mean 'dgx-h100'"});
  CHECK(refusal("dgx-h20") == testing::Mentions{"did you mean 'hgx-h20'"});
  CHECK(refusal("dgx-a10") == testing::Mentions{"with that card there is a10."});
}

// A DGX H100 is rated at 10,200 W, of which 700 are each GPU's and 575 a GPU are the rest.
TEST_CASE("a node's power follows the number and the kind of its GPUs") {
  CHECK(cluster_named("dgx-h200").node_power == Watts(10'200));
  CHECK(cluster_from("extends: dgx-h200\ngpus_per_node: 4").node_power == Watts(5'100));
  CHECK(cluster_from("extends: dgx-h100\ngpu: h20").node_power == Watts(8 * (500 + 575)));
  CHECK(cluster_from("extends: dgx-h100\ngpus_per_node: 4\nnode_power: 6 kW").node_power == Watts(6'000));
}

TEST_CASE("a file changes two lines of a built-in cluster and keeps the rest") {
  const Cluster mine =
      cluster_from("extends: dgx-h100\ngpus_per_node: 4\ntiers: {network: {bandwidth: 200 Gb/s}}");
  CHECK(mine.tiers[0].size == 4);
  CHECK(mine.tiers[0].bandwidth == 450 * kGBps);
  CHECK(mine.tiers[1].bandwidth == 25 * kGBps);
  CHECK(mine.tiers[1].link == "InfiniBand NDR");
}

TEST_CASE("tiers are ordered by size, and one with no link carries on the one inside it") {
  const Cluster mine = cluster_from(
      "extends: dgx-h100\ntiers:\n  spine: {size: all, oversubscription: 3}\n  network: {size: 128, link: "
      "roce}");
  REQUIRE(mine.tiers.size() == 3);
  CHECK(mine.tiers[1].oversubscription == 1);
  CHECK(mine.tiers[2].name == "spine");
  CHECK(mine.tiers[2].link == "RoCE");
  CHECK(mine.tiers[2].oversubscription == 3);
}

TEST_CASE("the NIC rate reaches every network tier and no other") {
  Cluster pods = cluster_named("grand-teton");
  set_nic_rate(pods, 100 * kGbps);
  CHECK(pods.tiers[0].bandwidth == 450 * kGBps);
  CHECK(pods.tiers[1].bandwidth == 12.5 * kGBps);
  CHECK(pods.tiers[2].bandwidth == 12.5 * kGBps);
}

TEST_CASE("tiers that cannot be are refused with their line") {
  using testing::Mentions;
  CHECK(refusal_of_tiers("rail: {size: 100}") ==
        Mentions{"mine.yaml:3: size: 100 GPUs are not a whole number"});
  CHECK(refusal_of_tiers("network: {size: 256}") == Mentions{"must have 'size: all'"});
  CHECK(refusal_of_tiers("spine: {size: all}") == Mentions{"are the same size"});
  CHECK(refusal_of_tiers("nvlink: {size: 3}") == Mentions{"neither divide a node of 8"});
  CHECK(refusal_of_tiers("network: {oversubscription: 0.5}") == Mentions{"must be 1 or more"});
  CHECK(refusal_of_tiers("network: {bandwith: 1 GB/s}") == Mentions{"did you mean 'bandwidth'"});
  CHECK(refusal_of_tiers("network: {bandwidth: 0 GB/s}") == Mentions{"mine.yaml:3: bandwidth"});
  CHECK(refusal_of_tiers("network: {link: efa, switch_reduction: true}") == Mentions{"cannot reduce"});
}

}  // namespace
}  // namespace meshplan
