// What a stack's rules can ask about a job and its layout, beyond their traits. docs/stacks.md lists them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "meshplan/layout/job.hpp"

namespace meshplan {

struct RuleFact {
  std::string_view name;
  std::string (*value)(const Job&, const Layout&);  // as a rule spells it; a yes or no is "true" or "false"
  std::vector<std::string_view> choices;            // the values that a rule may name; empty: any

  bool reads_layout = false;

  // False if it reads the layout's pp, dp, schedule, sharding, recompute or offload. The search tests the
  // others before it has chosen those.
  bool settled_early = true;
};

std::span<const RuleFact> facts();

bool holds(const Condition& condition, const Job& job, const Layout& layout);

// "architecture volta/ampere", as a rule spells it; and "architecture ampere", as this job has it.
std::string spelling_of(const Condition& condition);
std::string spelling_of(const Condition& condition, const Job& job, const Layout& layout);

}  // namespace meshplan
