// The words and judgements that go with an estimate's numbers.
#pragma once

#include <string>
#include <vector>

#include "meshplan/simulate/estimate.hpp"

namespace meshplan {

std::vector<GroupLink> group_links(const Job& job, const Layout& layout);

// Both read the estimate's times, memory and links.
std::string bottleneck_of(const Estimate& estimate);
std::vector<std::string> warnings_for(const Job& job, const Estimate& estimate);

}  // namespace meshplan
