#include "meshplan/layout/placement.hpp"

#include <algorithm>
#include <numeric>

#include "meshplan/core/arithmetic.hpp"

namespace meshplan {
namespace {

int innermost_domain_size(const Cluster& cluster, int gpus) {
  const int whole = cluster.tiers.front().size;
  if (whole <= cluster.gpus_per_node || gpus <= whole || gpus % whole == 0) return whole;
  int block = cluster.gpus_per_node;
  while (2 * block <= whole && gpus % (2 * block) == 0) block *= 2;
  return whole / block * block;
}

// Groups tile the job in blocks of size x stride ranks. Over all blocks, the domains' edges fall on the
// multiples of this distance from a block's start.
int edge_spacing(int domain, const Group& group) {
  const int span = group.size * group.stride;
  return span >= group.gpus || span % domain == 0 ? domain : std::gcd(span, domain);
}

}  // namespace

int domain_size(const Cluster& cluster, std::size_t tier, int gpus) {
  const int whole = cluster.tiers[tier].size;
  if (whole == 0) return gpus;
  const int inner = innermost_domain_size(cluster, gpus);
  const int full_inner = cluster.tiers.front().size;
  return inner == full_inner ? whole : whole / full_inner * inner;
}

Spread spread_over(int domain, const Group& group) {
  const int span = group.size * group.stride;
  if (group.size == 1 || group.gpus <= domain || domain % span == 0) return {1, group.size};
  if (group.stride >= domain) return {group.size, 1};

  const int spacing = edge_spacing(domain, group);
  const int latest_start = std::min(domain, domain - spacing + group.stride) - 1;
  const int domains = (latest_start + span - group.stride) / domain + 1;
  const int remainder = span % spacing;
  const int smallest_piece = remainder == 0 ? spacing : remainder;
  return {std::min({domains, group.size, ceil_div(group.gpus, domain)}),
          std::max(1, smallest_piece / group.stride)};
}

bool separates(int domain, const Group& group, int a, int b) {
  if (a == b || group.gpus <= domain) return false;
  const int spacing = edge_spacing(domain, group);
  const int first = std::min(a, b) * group.stride;
  const int last = (std::max(a, b) + 1) * group.stride - 1;
  return first / spacing != last / spacing;
}

const Tier& outermost_tier(const Cluster& cluster, const Group& group) {
  std::size_t tier = 0;
  while (spread_over(domain_size(cluster, tier, group.gpus), group).domains > 1) ++tier;
  return cluster.tiers[tier];
}

int ranks_per_domain(const Cluster& cluster, const Group& group) {
  return spread_over(domain_size(cluster, 0, group.gpus), group).fewest;
}

}  // namespace meshplan
