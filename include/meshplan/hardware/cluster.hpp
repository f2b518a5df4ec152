// A cluster: one kind of GPU under tiers of links, from the NVLink domain outwards.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "meshplan/core/names.hpp"
#include "meshplan/core/units.hpp"
#include "meshplan/hardware/gpu.hpp"

namespace meshplan {

class Fields;

enum class LinkKind : std::uint8_t { kNvlink, kPcie, kNetwork };
constexpr auto names_of(LinkKind /*tag*/) { return Names<3>{"nvlink", "pcie", "network"}; }

// How near NCCL comes to a link's rating. Efficiencies are shares of the tier's bandwidth, so that times
// follow an edited rate. docs/network-costs.md has the formulas that they enter.
struct LinkConstants {
  Seconds startup;            // once per call whose outermost link this is
  Seconds ramp;               // filling the pipeline adds sqrt(ramp x wire time)
  Seconds posting;            // the CPU's time to post one message, and so the least for any step of a ring
  Seconds reduction_latency;  // through switches that reduce, and back
  double ring_efficiency = 1;
  double all_to_all_efficiency = 1;
  double send_efficiency = 1;
  double reduction_efficiency = 0;  // 0: its switches cannot reduce
  double own_copy = 0;              // a rank's copy of its own chunk, in sends of such a chunk
};

struct Tier {
  std::string name;          // "NVLink domain", "rail", "spine"
  std::string link;          // "NVLink 4", "InfiniBand NDR"
  int size = 0;              // GPUs in one of its domains; 0: all of them
  BytesPerSecond bandwidth;  // per GPU and direction
  Seconds latency;           // of one hop, software included
  double oversubscription = 1;

  std::string key;        // under which its cluster's file holds it
  std::string link_name;  // "nvlink4", "ib-ndr"
  LinkKind kind = LinkKind::kNvlink;
  bool switched = true;           // false: each GPU's links are shared out among its peers
  bool switch_reduction = false;  // NVLS or InfiniBand SHARP is on
  LinkConstants constants;
  Backing backing = Backing::kAssumed;  // of the latency and the constants
};

struct Cluster {
  std::string name;
  std::string title;
  std::string reference;  // what loads it again: a catalog name or a path

  Gpu gpu;
  int gpus_per_node = 0;
  std::vector<Tier> tiers;  // each size is a multiple of the one before, and the last is 0

  std::string host_link;          // "PCIe 5"
  BytesPerSecond host_bandwidth;  // achieved, per GPU and direction, with every GPU of the node copying
  Bytes host_memory;              // per node
  BytesPerSecond host_memory_bandwidth;  // per node
  Watts node_power;
};

// A link on its own, as a tier with no name and no size.
Tier load_link(const Catalog& catalog, const Node& reference);

// Overrides the tier's latency and constants with those that `fields` has.
void read_link_constants(Fields& fields, Tier& tier);

Cluster load_cluster(const Catalog& catalog, const Node& reference);

// Sets the rate per GPU of every network tier.
void set_nic_rate(Cluster& cluster, BytesPerSecond rate);

}  // namespace meshplan
