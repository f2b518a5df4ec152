// A profile's constants for links.
#pragma once

#include "meshplan/calibrate/profile.hpp"

namespace meshplan {

// Every tier of that link takes its constants, and keeps its own size and rate.
void adopt_constants(Cluster& cluster, const Tier& fitted);

}  // namespace meshplan
