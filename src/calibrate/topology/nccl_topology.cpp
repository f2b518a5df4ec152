// An NCCL_TOPO_FILE: the node's PCI tree. A dump by NCCL has <gpu>, <nvlink> and <net> elements; a vendor's
// hint has only <pci> ones, whose class tells what they are.
#include <fmt/format.h>

#include <algorithm>

#include "calibrate/topology/node_topology.hpp"
#include "calibrate/topology/xml.hpp"
#include "calibrate/words.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr std::string_view kInfinibandClass = "0x0207";
constexpr std::string_view kNetworkClass = "0x02";
constexpr std::string_view kGpuClass = "0x03";
constexpr std::string_view kNvswitchClass = "0x0680";
constexpr std::string_view kAmazon = "0x1d0f";

std::string xml_attribute(const XmlElement& element, std::string_view name) {
  const Node* value = element.tag.find(name);
  return value != nullptr ? lower_case(value->text) : std::string();
}

// A GPU or a NIC, with the elements inside it.
struct PciDevice {
  const XmlElement* slot;
  int root;  // the topmost bridge above it, or itself
  std::vector<const XmlElement*> parts;
};

std::vector<PciDevice> pci_devices(const std::vector<XmlElement>& elements, std::string_view pci_class) {
  const auto at = [&](int index) -> const XmlElement& { return elements[static_cast<std::size_t>(index)]; };
  std::vector<PciDevice> devices;
  for (int index = 0; index < std::ssize(elements); ++index) {
    if (at(index).tag.key != "pci" || !xml_attribute(at(index), "class").starts_with(pci_class)) continue;
    PciDevice device{&at(index), index};
    while (at(device.root).parent >= 0 && at(at(device.root).parent).tag.key == "pci") {
      device.root = at(device.root).parent;
    }
    for (int part = index + 1; part < std::ssize(elements) && at(part).parent >= index; ++part) {
      device.parts.push_back(&at(part));
    }
    devices.push_back(std::move(device));
  }
  return devices;
}

std::optional<NvlinkWiring> xml_nvlink_wiring(const std::vector<PciDevice>& gpus) {
  if (gpus.size() == 1 || gpus.front().parts.empty()) return std::nullopt;
  std::vector<std::vector<int>> links(gpus.size(), std::vector<int>(gpus.size()));
  int to_switches = 0;
  for (std::size_t from = 0; from < gpus.size(); ++from) {
    for (const XmlElement* link : gpus[from].parts) {
      if (link->tag.key != "nvlink") continue;
      const int count = Fields(link->tag).required("count").as_int(0, 1024);
      if (from == 0 && xml_attribute(*link, "tclass").starts_with(kNvswitchClass)) to_switches += count;
      const std::string target = xml_attribute(*link, "target");
      for (std::size_t to = 0; to < gpus.size(); ++to) {
        if (xml_attribute(*gpus[to].slot, "busid") == target) links[from][to] = count;
      }
    }
  }
  if (to_switches > 0) return NvlinkWiring{to_switches, static_cast<int>(gpus.size()), true};
  return nvlink_wiring(links);
}

void read_xml_gpus(const std::vector<PciDevice>& gpus, NodeTopology& node) {
  const PciDevice& first = gpus.front();
  node.gpus = static_cast<int>(gpus.size());
  node.pci_device = xml_attribute(*first.slot, "device");
  if (!first.parts.empty()) node.sm = xml_attribute(*first.parts.front(), "sm");
  node.nvlink = xml_nvlink_wiring(gpus);
  const std::string speed = xml_attribute(*first.slot, "link_speed");  // "32.0 GT/s PCIe"
  node.pcie_speed = number_in(std::string_view(speed).substr(0, speed.find(' '))).value_or(0);
  node.gpus_per_switch = static_cast<int>(std::ranges::count(gpus, first.root, &PciDevice::root));
}

// A NIC that shares no switch with a GPU serves storage or management, unless all are like that.
void read_xml_nics(std::vector<PciDevice> nics, const std::vector<PciDevice>& gpus, NodeTopology& node) {
  const auto is_apart = [&](const PciDevice& nic) {
    return std::ranges::count(gpus, nic.root, &PciDevice::root) == 0;
  };
  if (!std::ranges::all_of(nics, is_apart)) std::erase_if(nics, is_apart);
  if (nics.empty()) return;

  node.nics = static_cast<int>(nics.size());
  const XmlElement& slot = *nics.front().slot;
  node.fabric = NodeTopology::Fabric::kEthernet;
  if (xml_attribute(slot, "class").starts_with(kInfinibandClass))
    node.fabric = NodeTopology::Fabric::kInfiniband;
  if (xml_attribute(slot, "vendor") == kAmazon) node.fabric = NodeTopology::Fabric::kEfa;

  double megabits = 0;
  for (const PciDevice& nic : nics) {
    for (const XmlElement* port : nic.parts) {
      const Node* speed = port->tag.key == "net" ? port->tag.find("speed") : nullptr;
      if (speed != nullptr) megabits += speed->as_int(-1, 1 << 30);
    }
  }
  if (megabits > 0) node.network_rate = megabits / 1000 * kGbps;
}

}  // namespace

bool is_nccl_topology(std::string_view text) {
  return text.find("<system") != std::string_view::npos && text.find("<cpu") != std::string_view::npos;
}

NodeTopology read_nccl_topology(std::string_view text, const std::string& source) {
  const std::vector<XmlElement> elements = parse_xml(text, source);
  const std::vector<PciDevice> gpus = pci_devices(elements, kGpuClass);
  if (gpus.empty()) throw InputError({source}, "shows no GPU: no <pci> element has a class of 0x0302");
  if (gpus.size() > kMostGpusInNode)
    throw InputError({source}, fmt::format("has more than {} GPUs", kMostGpusInNode));
  NodeTopology node;
  read_xml_gpus(gpus, node);
  read_xml_nics(pci_devices(elements, kNetworkClass), gpus, node);
  return node;
}

}  // namespace meshplan
