// The pictures of one estimate.
#pragma once

#include <string>
#include <vector>

#include "meshplan/report/report.hpp"
#include "meshplan/simulate/estimate.hpp"
#include "meshplan/simulate/timeline.hpp"

namespace meshplan {

struct LabelledEstimate {
  std::string label;
  const Estimate* estimate;
};

// A row of characters for each pipeline rank, and the key to them.
Report pipeline_diagram(const Timeline& tasks, const Estimate& estimate);

Figure pipeline_figure(const Timeline& tasks, const Estimate& estimate);
Figure placement_figure(const Job& job, const Layout& layout);
Figure memory_figure(const MemoryEstimate& memory);
Figure time_figure(const std::vector<LabelledEstimate>& rows, bool per_million_tokens = false);

Facts headline_tiles(const Job& job, const Estimate& estimate);

// The cards of a page that explain one layout.
Report explanation_cards(const Job& job, const Estimate& estimate, const Timeline& tasks);

}  // namespace meshplan
