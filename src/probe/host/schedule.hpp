// From a product to its tiles: dense, grouped or with swapped operands, and with k whole or split.
#pragma once

#include <vector>

#include "probe/host/shapes.hpp"
#include "probe/host/tile_order.hpp"

namespace meshplan {

TileSequence schedule(const GemmShape& shape, const Tiling& tiling, int max_clusters);

// The tilings that won somewhere in sweeps, for a kernel whose widest tile is `widest`. A kernel that cannot
// split k has `parts` 1.
std::vector<Tiling> tilings_within(const Tiling& widest);

// Whether the autotuner should time it. Small tiles need no more cycles than large ones, so a short trial may
// favour them, but they move more bytes and lose about 6% once the card is at its power limit. They are for
// products of a single wave, and for those that wait on memory.
bool worth_trying(const Tiling& tiling, const GemmShape& shape, int sms);

}  // namespace meshplan
