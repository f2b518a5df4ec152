#include "io/profiles/links.hpp"

#include <algorithm>

#include "meshplan/input/text.hpp"

namespace meshplan {

void adopt_constants(Cluster& cluster, const Tier& fitted) {
  for (Tier& tier : cluster.tiers) {
    if (tier.link_name != fitted.link_name) continue;
    tier.latency = fitted.latency;
    tier.constants = fitted.constants;
    tier.backing = Backing::kMeasured;
  }
}

const Tier* tier_with_link(const Cluster& cluster, std::string_view link_name) {
  const auto tier = std::ranges::find(cluster.tiers, folded_key(link_name),
                                      [](const Tier& one) { return folded_key(one.link_name); });
  return tier != cluster.tiers.end() ? &*tier : nullptr;
}

void apply_links(Cluster& cluster, const Node& links) {
  const Fields must_be_a_map(links);
  for (const Node& constants : links.children) {
    const Tier* used = tier_with_link(cluster, constants.key);
    Tier link = used != nullptr ? *used : Tier{};
    Fields fields(constants);
    read_link_constants(fields, link);
    fields.finish();
    if (used != nullptr) adopt_constants(cluster, link);
  }
}

}  // namespace meshplan
