#include "calibrate/devices.hpp"

#include "io/catalog/card_names.hpp"
#include "meshplan/input/embedded.hpp"
#include "meshplan/input/node.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

const Node& known_hardware(std::string_view section) {
  static const Node kDocument = embedded_file("hardware/devices.yaml");
  return *kDocument.find(section);
}

}  // namespace

std::string cluster_with_device(std::string_view device_name) {
  for (const Node& device : known_hardware("devices").children) {
    if (has_words_of_card(device_name, device.find("name")->text)) return device.find("cluster")->text;
  }
  return {};
}

std::string cluster_with_trait(std::string_view trait, std::string_view value) {
  for (const Node& device : known_hardware("devices").children) {
    const Node* values = device.find(trait);
    if (values == nullptr) continue;
    for (const Node& known : values->as_list()) {
      if (known.text == lower_case(value)) return device.find("cluster")->text;
    }
  }
  return {};
}

std::optional<BytesPerSecond> nvlink_lane_rate(std::string_view link_name) {
  const Node* rate = known_hardware("lanes").find(link_name);
  if (rate == nullptr) return std::nullopt;
  return rate->as_bandwidth();
}

std::optional<PcieSlot> pcie_slot(double gigatransfers) {
  for (const Node& slot : known_hardware("slots").children) {
    if (slot.find("speed")->as_number() != gigatransfers) continue;
    return PcieSlot{slot.find("link")->text, slot.find("nic")->as_bandwidth(), slot.find("infiniband")->text};
  }
  return std::nullopt;
}

}  // namespace meshplan
