// What a topology file shows of one node. Whatever it is silent on stays empty.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/core/units.hpp"

namespace meshplan {

inline constexpr int kMostGpusInNode = 256;

// As the first GPU sees them.
struct NvlinkWiring {
  int lanes = 0;   // links on one GPU; 0: it has none
  int domain = 1;  // GPUs that they join
  bool switched = false;
};

struct NodeTopology {
  int gpus = 0;
  std::string pci_device;  // of a GPU: "0x2330"
  std::string sm;          // "90"
  std::optional<NvlinkWiring> nvlink;

  int nics = 0;  // those beside a GPU, if any are
  enum class Fabric : std::uint8_t { kUnknown, kInfiniband, kEthernet, kEfa } fabric = Fabric::kUnknown;
  std::optional<BytesPerSecond> network_rate;  // of all those NICs together

  double pcie_speed = 0;  // of a GPU's slot, in GT/s
  int gpus_per_switch = 0;
};

// `links[i][j]` counts the NVLinks over which GPU i reaches GPU j, directly or through a switch.
NvlinkWiring nvlink_wiring(const std::vector<std::vector<int>>& links);

bool is_smi_topology(std::string_view text);
bool is_nccl_topology(std::string_view text);

// Each throws InputError.
NodeTopology read_smi_topology(std::string_view text, const std::string& source);
NodeTopology read_nccl_topology(std::string_view text, const std::string& source);

}  // namespace meshplan
