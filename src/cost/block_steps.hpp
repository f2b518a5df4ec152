// One pass of a block as a sequence of named steps, whose durations add up to the block's cost with its
// overheads.
#pragma once

#include <string>
#include <vector>

#include "meshplan/schedule/schedule.hpp"
#include "ops/blocks.hpp"

namespace meshplan::cost {

struct BlockStep {
  std::string name;
  Part part = Part::kGemm;
  Seconds duration;  // with the traffic that it leaves exposed
  Part traffic_part = Part::kTp;
  Seconds traffic;  // hidden or not
};

std::vector<BlockStep> block_steps(const Job& job, const Layout& layout, const ops::BlockKind& kind,
                                   bool recomputed, Pass pass);

}  // namespace meshplan::cost
