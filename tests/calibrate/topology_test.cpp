#include "meshplan/calibrate/topology.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <string>

#include "meshplan/cost/collectives.hpp"
#include "meshplan/input/files.hpp"
#include "support/clusters.hpp"
#include "support/support.hpp"

namespace meshplan {
namespace {

// The draft, saved and loaded again.
Cluster drafted_from(const std::string& text, const char* base = nullptr) {
  REQUIRE(is_topology(text));
  const Node flag = Node::scalar("cluster", base != nullptr ? base : "", {"--cluster"});
  const ClusterDraft draft = draft_cluster(text, "node.txt", Catalog(), base != nullptr ? &flag : nullptr);
  CHECK(draft.yaml == testing::Mentions{"# ASSUMED: "});
  const testing::ScratchDir scratch;
  Cluster cluster = cluster_named(scratch.write("draft.yaml", draft.yaml));
  CHECK(collective_time(cluster, {64, 1, 64}, Collective::kAllReduce, kGiB) < kSecond);
  return cluster;
}

// Four GPUs, and two NICs of which one is beside a GPU.
std::string smi_matrix(const char* within_pairs, const char* between_pairs) {
  std::string text = "\t\x1b[4mGPU0\tGPU1\tGPU2\tGPU3\tmlx5_0\tmlx5_1\tCPU Affinity\x1b[0m\n";
  for (int row = 0; row < 4; ++row) {
    text += fmt::format("GPU{}", row);
    for (int column = 0; column < 4; ++column) {
      text += fmt::format("\t{}", row == column           ? " X "
                                  : row / 2 == column / 2 ? within_pairs
                                                          : between_pairs);
    }
    text += row == 0 ? "\tPXB\tSYS\t0-31\n" : "\tNODE\tSYS\t0-31\n";
  }
  return text;
}

std::string refusal_of_topology(const std::string& text) {
  return testing::error_of([&] { return draft_cluster(text, "node.txt", Catalog()); });
}

TEST_CASE("a matrix tells a switch from a mesh, and both from bridged pairs") {
  const Cluster switched = drafted_from(smi_matrix("NV12", "NV12"));
  CHECK(switched.gpu.name == "a100-sxm-80gb");
  CHECK(switched.gpus_per_node == 4);
  CHECK(switched.tiers[0].switched);
  CHECK(switched.tiers[1].bandwidth == 200 * kGbps / 4);

  const Cluster mesh = drafted_from(smi_matrix("NV6", "NV6"));
  CHECK_FALSE(mesh.tiers[0].switched);
  CHECK(mesh.tiers[0].bandwidth == 18 * 25 * kGBps);

  const Cluster pairs = drafted_from(smi_matrix("NV12", "SYS"), "h100-pcie");
  REQUIRE(pairs.tiers.size() == 3);
  CHECK(pairs.tiers[0].size == 2);
  CHECK(pairs.tiers[1].kind == LinkKind::kPcie);
}

TEST_CASE("a draft loads whichever built-in cluster it extends") {
  for (const std::string& base : Catalog().names(DescriptorKind::kCluster)) {
    INFO(base);
    CHECK(drafted_from(smi_matrix("NV18", "NV18"), base.c_str()).tiers[0].kind == LinkKind::kNvlink);
    CHECK(drafted_from(smi_matrix("PIX", "SYS"), base.c_str()).tiers[0].kind == LinkKind::kPcie);
  }
}

TEST_CASE("an NCCL topology gives the GPU, its links and the rates of the NICs beside it") {
  const std::string pair = R"(<pci class='0x060400'>
      <pci class="0x030200" device="0x2901" link_speed="32.0 GT/s PCIe">
        <gpu sm="100"><nvlink count="9" tclass="0x068000"/> <nvlink count = "9" tclass="0x068000"/></gpu></pci>
      <pci class="0x020700"><nic><net speed="200000"/></nic></pci>
    </pci>)";
  const std::string storage = R"(<pci class="0x020000"><nic><net speed="25000"/></nic></pci>)";
  const Cluster cluster = drafted_from("<?xml version='1.0'?><system><!-- <pci> --><cpu>" + storage + pair +
                                       pair + "</cpu></system>");
  CHECK(cluster.gpu.name == "b200");
  CHECK(cluster.gpus_per_node == 2);
  CHECK(cluster.tiers[0].bandwidth == 900 * kGBps);
  CHECK(cluster.tiers[1].bandwidth == 200 * kGbps);
}

TEST_CASE("a broken topology is refused with its place") {
  using testing::Mentions;
  CHECK(refusal_of_topology("<system>\n<cpu>\n</system>") ==
        Mentions{"node.txt:3: is not valid XML: start-end tags mismatch"});
  CHECK(refusal_of_topology("<system>\n<cpu numaid=0>") ==
        Mentions{"node.txt:2: is not valid XML: error parsing element attribute"});
  CHECK(refusal_of_topology("<system><cpu/>") == Mentions{"tags mismatch"});
  CHECK(refusal_of_topology("<system><cpu/></system>") == Mentions{"shows no GPU"});
  CHECK(refusal_of_topology("GPU0 GPU1\nGPU0 X NV4\n") == Mentions{"1 of 2 GPU rows"});
  CHECK(refusal_of_topology("GPU0 GPU1\nGPU0 X NVX\n") == Mentions{"node.txt:2: 'NVX' is not a connection"});
}

TEST_CASE("published topologies draft clusters that load" * doctest::skip(testing::samples().empty())) {
  struct Sample {
    const char* file;
    const char* gpu;
    int gpus;
    const char* local;
    const char* network;
    double gbps;
  };
  for (const Sample& sample : {Sample{"smi-8xh100-no-nics.txt", "h100-sxm", 8, "nvlink4", "ib-ndr", 400},
                               {"smi-8xh20-8nics.txt", "h100-sxm", 8, "nvlink4", "ib-ndr", 400},
                               {"smi-2gpu-pcie.txt", "h100-pcie", 2, "pcie5", "ib-ndr", 100},
                               {"aws-p4d-a100.xml", "a100-sxm-40gb", 8, "nvlink3", "efa", 50},
                               {"azure-ndv5-h100.xml", "h100-sxm", 8, "nvlink4", "ib-ndr", 400},
                               {"oci-h100.xml", "h100-sxm", 8, "nvlink4", "roce", 360}}) {
    INFO(std::string(sample.file));
    const Cluster cluster = drafted_from(read_text(testing::samples() + "/topology/" + sample.file));
    CHECK(cluster.gpu.name == sample.gpu);
    CHECK(cluster.gpus_per_node == sample.gpus);
    CHECK(cluster.tiers.front().link_name == sample.local);
    CHECK(cluster.tiers.back().link_name == sample.network);
    CHECK(cluster.tiers.back().bandwidth == sample.gbps * kGbps);
  }
}

}  // namespace
}  // namespace meshplan
