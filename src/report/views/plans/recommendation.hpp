// The plan to launch: why it is the one, and what the faster plans risk.
#pragma once

#include "meshplan/report/search_view.hpp"

namespace meshplan {

// The result must have a plan.
Facts recommendation_facts(const Job& job, const SearchResult& result);

// "plan 3" for a layout that the result lists; otherwise nothing.
std::string listed_as(const SearchResult& result, const Layout& layout);

}  // namespace meshplan
