#include "meshplan/calibrate/topology.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "calibrate/devices.hpp"
#include "calibrate/topology/node_topology.hpp"
#include "io/text/yaml_text.hpp"
#include "meshplan/hardware/cluster.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr std::string_view kUsualCluster = "dgx-h100";

enum class Evidence : std::uint8_t { kSeen, kAssumed };

struct BaseChoice {
  std::string cluster;
  Evidence evidence;
  std::string reason;
};

BaseChoice nearest_cluster(const NodeTopology& node) {
  if (std::string cluster = cluster_with_trait("pci", node.pci_device); !cluster.empty()) {
    return {cluster, Evidence::kSeen, "PCI device " + node.pci_device};
  }
  if (std::string cluster = cluster_with_trait("sm", node.sm); !cluster.empty()) {
    return {cluster, Evidence::kAssumed, "the usual GPU of compute capability " + node.sm};
  }
  const int lanes = node.nvlink ? node.nvlink->lanes : -1;
  if (std::string cluster = cluster_with_trait("nvlinks", std::to_string(lanes)); !cluster.empty()) {
    return {cluster, Evidence::kAssumed,
            fmt::format("a GPU with {} NVLinks; --cluster names another", lanes)};
  }
  return {std::string(kUsualCluster), Evidence::kAssumed, "nothing shows the GPU; --cluster names another"};
}

class Drafter {
 public:
  Drafter(NodeTopology node, const Catalog& catalog, const Node& base)
      : node_(std::move(node)), catalog_(&catalog), base_(load_cluster(catalog, base)) {}

  ClusterDraft draft(const BaseChoice& choice, const std::string& source) && {
    draft_.base = base_.name;
    draft_.yaml = fmt::format("# Drafted from {}. Check each line marked ASSUMED.\n",
                              in_quotes(source.substr(source.rfind('/') + 1)));
    const bool is_file = base_.reference != base_.name && files().exists(base_.reference);
    line("extends: " + yaml_text(is_file ? files().absolute(base_.reference).string() : base_.reference),
         choice.evidence, fmt::format("{}: {}", base_.gpu.name, choice.reason));
    line(fmt::format("gpus_per_node: {}", node_.gpus), Evidence::kSeen,
         fmt::format("{} GPUs a node", node_.gpus));
    line(fmt::format("node_power: {:.0f} W", base_.node_power.value() * share_of_base()), Evidence::kAssumed,
         "as much power for each GPU as in " + base_.name);
    draft_.yaml += "\ntiers:\n";
    draft_local_tiers();
    draft_network();
    draft_host();
    return std::move(draft_);
  }

 private:
  [[nodiscard]] double share_of_base() const { return static_cast<double>(node_.gpus) / base_.gpus_per_node; }

  [[nodiscard]] const Tier* base_tier(LinkKind kind) const {
    const auto tier = std::ranges::find(base_.tiers, kind, &Tier::kind);
    return tier != base_.tiers.end() ? &*tier : nullptr;
  }

  [[nodiscard]] Tier link_named(const std::string& name) const {
    return load_link(*catalog_, Node::scalar("link", name, {}));
  }

  void line(const std::string& setting) { draft_.yaml += setting + "\n"; }

  void line(const std::string& setting, Evidence evidence, const std::string& remark) {
    const bool assumed = evidence == Evidence::kAssumed;
    line(fmt::format("{:<28}  # {}: {}", setting, assumed ? "ASSUMED" : "seen", remark));
    (assumed ? draft_.assumptions : draft_.findings).push_back(remark);
  }

  // A tier of the base that the draft sets is changed in place, and one that it does not is dropped.
  void open_tier(LinkKind kind, bool wanted) {
    const Tier* own = base_tier(kind);
    const std::string key = own != nullptr ? yaml_text(own->key) : std::string(name_of(kind));
    if (wanted || own != nullptr) line(fmt::format("  {}:{}", key, wanted ? "" : " null"));
  }

  void draft_local_tiers() {
    if (!node_.nvlink) {
      const Tier& tier = base_.tiers.front();
      line(fmt::format("  {}:", yaml_text(tier.key)));
      line("    link: " + yaml_text(tier.link_name), Evidence::kAssumed,
           fmt::format("{} between the GPUs, as in {}", tier.link, base_.name));
      return;
    }
    open_tier(LinkKind::kNvlink, node_.nvlink->lanes > 0);
    if (node_.nvlink->lanes > 0) draft_nvlink(*node_.nvlink);
    const bool over_pcie = node_.nvlink->domain < node_.gpus;
    open_tier(LinkKind::kPcie, over_pcie);
    if (!over_pcie) return;
    const std::optional<PcieSlot> slot = pcie_slot(node_.pcie_speed);
    const Tier link = link_named(slot ? slot->link : "pcie5");
    line("    link: " + link.link_name, slot ? Evidence::kSeen : Evidence::kAssumed,
         link.link + " between the GPUs");
    line("    size: node");
  }

  void draft_nvlink(const NvlinkWiring& wiring) {
    const Tier* own = base_tier(LinkKind::kNvlink);
    const Tier link = own != nullptr && nvlink_lane_rate(own->link_name) ? *own : link_named("nvlink4");
    line("    link: " + link.link_name);
    const BytesPerSecond rate = *nvlink_lane_rate(link.link_name) * wiring.lanes;
    line(fmt::format("    bandwidth: {:g} GB/s", rate / kGBps), Evidence::kSeen,
         fmt::format("{} NVLinks a GPU", wiring.lanes));
    if (link.size > base_.gpus_per_node && wiring.domain == node_.gpus && link.size % node_.gpus == 0) {
      line(fmt::format("    size: {}", link.size), Evidence::kAssumed,
           fmt::format("NVLink joins {} GPUs across nodes, as in {}", link.size, base_.name));
    } else {
      line(fmt::format("    size: {}", wiring.domain), Evidence::kSeen,
           fmt::format("NVLink joins {} GPUs", wiring.domain));
    }
    line(fmt::format("    switched: {}", wiring.switched), Evidence::kSeen,
         wiring.switched ? "through NVSwitch" : "with no switch");
    if (!wiring.switched) line("    switch_reduction: false");
  }

  [[nodiscard]] std::string network_link(const std::optional<PcieSlot>& slot) const {
    using Fabric = NodeTopology::Fabric;
    if (node_.fabric == Fabric::kEfa) return "efa";
    if (node_.fabric == Fabric::kEthernet) return "roce";
    if (node_.fabric == Fabric::kInfiniband) return slot ? slot->infiniband : "ib-ndr";
    const Tier* own = base_tier(LinkKind::kNetwork);
    return own != nullptr ? own->link_name : "ib-ndr";
  }

  void draft_network() {
    const std::optional<PcieSlot> slot = pcie_slot(node_.pcie_speed);
    const Tier link = link_named(network_link(slot));
    const Tier* own = base_tier(LinkKind::kNetwork);
    open_tier(LinkKind::kNetwork, true);
    const bool seen = node_.fabric != NodeTopology::Fabric::kUnknown;
    line("    link: " + yaml_text(link.link_name), seen ? Evidence::kSeen : Evidence::kAssumed,
         link.link + " between nodes");
    if (link.constants.reduction_efficiency == 0 && own != nullptr && own->switch_reduction) {
      line("    switch_reduction: false");
    }
    const auto rate_line = [&](BytesPerSecond per_gpu, Evidence evidence, const std::string& remark) {
      line(fmt::format("    bandwidth: {:g} Gb/s", per_gpu / kGbps), evidence, remark);
    };
    if (node_.network_rate) {
      rate_line(*node_.network_rate / node_.gpus, Evidence::kSeen,
                fmt::format("{:g} Gb/s a node over {} NICs", *node_.network_rate / kGbps, node_.nics));
    } else if (node_.nics > 0) {
      const BytesPerSecond each = slot ? slot->nic_rate : link.bandwidth;
      const int used = std::min(node_.nics, node_.gpus);
      rate_line(each * used / node_.gpus, Evidence::kAssumed,
                fmt::format("{:g} Gb/s on each of {} NICs; the file has no rates", each / kGbps, used));
    } else {
      rate_line(own != nullptr ? own->bandwidth : link.bandwidth, Evidence::kAssumed,
                fmt::format("the network's rate of {}; the file shows no NIC", base_.name));
    }
    const bool flat = own == nullptr || own->size == 0;
    line(flat ? "    size: all" : fmt::format("    size: {}", own->size), Evidence::kAssumed,
         flat ? "one non-blocking fabric" : "the fabric of " + base_.name);
  }

  void draft_host() {
    line("\nhost:");
    if (const std::optional<PcieSlot> slot = pcie_slot(node_.pcie_speed);
        slot && base_.host_link.starts_with("PCIe")) {
      line("  link: " + slot->link, Evidence::kSeen,
           fmt::format("PCIe slots of {:g} GT/s", node_.pcie_speed));
      line(fmt::format("  gpus_per_link: {}", node_.gpus_per_switch), Evidence::kSeen,
           fmt::format("GPUs on one PCIe switch: {}", node_.gpus_per_switch));
    }
    line(fmt::format("  memory: {:g} GiB", base_.host_memory * share_of_base() / kGiB), Evidence::kAssumed,
         "as much host memory for each GPU as in " + base_.name);
  }

  NodeTopology node_;
  const Catalog* catalog_;
  Cluster base_;
  ClusterDraft draft_;
};

}  // namespace

bool is_topology(std::string_view text) { return is_nccl_topology(text) || is_smi_topology(text); }

ClusterDraft draft_cluster(std::string_view text, const std::string& source, const Catalog& catalog,
                           const Node* base) {
  NodeTopology node =
      is_nccl_topology(text) ? read_nccl_topology(text, source) : read_smi_topology(text, source);
  if (node.nvlink && node.gpus % node.nvlink->domain != 0) {
    throw InputError({source},
                     fmt::format("NVLink joins {} of its {} GPUs, but a cluster's domains must all be alike",
                                 node.nvlink->domain, node.gpus));
  }
  const BaseChoice choice = base != nullptr
                                ? BaseChoice{base->as_text(), Evidence::kSeen, "named by --cluster"}
                                : nearest_cluster(node);
  const Node reference = base != nullptr ? *base : Node::scalar("cluster", choice.cluster, {source});
  return Drafter(std::move(node), catalog, reference).draft(choice, source);
}

}  // namespace meshplan
