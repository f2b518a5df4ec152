// What a search found, and several searches side by side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "meshplan/capacity/training.hpp"
#include "meshplan/report/json.hpp"
#include "meshplan/report/report.hpp"
#include "meshplan/search/search.hpp"
#include "meshplan/simulate/timeline.hpp"

namespace meshplan {

struct SearchAnswer {
  ResolvedJob resolved;
  SearchResult result;

  // Each is a `plan estimate`, flag by flag: for the winner or else the closest layout, and for the safe
  // plan.
  std::vector<std::string> command;
  std::vector<std::string> safe_command;

  // Of the recommended plan, where the tokens to train on are known.
  std::optional<TrainingRun> run;
  RunAssumptions run_assumptions;

  std::vector<std::string> recommended_command;
};

// The result's own, or its first plan where it has none. The result must have a plan.
Recommendation recommendation_in(const SearchResult& result);

// Why it is the plan to launch, as a clause.
std::string why_recommended(const Recommendation& recommended);

Report search_report(const SearchAnswer& answer);
Report search_page(const SearchAnswer& answer, const Timeline& recommended_tasks);
Json search_json(const SearchAnswer& answer);

// Each of these leaves out what the answers share, and compares them with the first that has a plan.
Report comparison_report(const std::vector<SearchAnswer>& answers);
Report comparison_page(const std::vector<SearchAnswer>& answers);

}  // namespace meshplan
