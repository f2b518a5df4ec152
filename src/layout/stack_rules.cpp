#include "meshplan/layout/stack_rules.hpp"

#include <algorithm>
#include <utility>

#include "facts.hpp"
#include "layout/search_rules.hpp"
#include "trait_spellings.hpp"

namespace meshplan {
namespace {

template <class Enum>
void spell_choice(std::string_view key, std::vector<TraitSpelling>& spellings) {
  for (const Enum value : all_of<Enum>()) {
    spellings.push_back(
        {trait(value), key, name_of(value), std::string(key) + " " + std::string(name_of(value))});
  }
}

std::string_view key_of(Trait value) {
  if (value <= Trait::kEtp) return "degrees";
  if (value <= Trait::kCudaGraphs) return "switches";
  return value <= Trait::kLongerPositions ? "allows" : "";
}

template <class Enum>
Traits every_value() {
  Traits traits = 0;
  for (const Enum value : all_of<Enum>()) traits |= trait(value);
  return traits;
}

// Later choices add traits, but for those that they replace. So what is lacked or excluded stays so, while a
// trait that is needed may yet come.
StackRules rules_before(Traits undecided, StackRules rules) {
  const Traits open = undecided | every_value<Schedule>() | trait(Recompute::kNone) | trait(Offload::kNone) |
                      trait(Dispatcher::kAllToAll);
  const auto is_open = [](const Condition& condition) { return !facts()[condition.fact].settled_early; };
  rules.lacks &= ~open;
  rules.stage_split = StageSplit::kAny;
  for (Combination& rule : rules.combinations) {
    // Facts about the expert ranks are final once the dispatcher is chosen, and not before.
    const bool final = (rule.when & trait(Dispatcher::kDeepEp)) != 0;
    if (!final || rule.needs != 0 || std::ranges::any_of(rule.needs_facts, is_open)) rule.needs_facts.clear();
    std::erase_if(rule.excludes_facts, is_open);
    rule.needs = 0;
    rule.excludes &= ~open;
  }
  std::erase_if(rules.combinations, [&](const Combination& rule) {
    const bool refuses = rule.excludes != 0 || !rule.excludes_facts.empty() || !rule.needs_facts.empty();
    return !refuses || (rule.when & open) != 0 || std::ranges::any_of(rule.when_facts, is_open);
  });
  return rules;
}

}  // namespace

const std::vector<TraitSpelling>& trait_spellings() {
  static const std::vector<TraitSpelling> kAll = [] {
    std::vector<TraitSpelling> all;
    for (const Trait value : all_of<Trait>()) {
      all.push_back({trait(value), key_of(value), name_of(value), std::string(name_of(value))});
    }
    spell_choice<Schedule>("schedule", all);
    spell_choice<Sharding>("sharding", all);
    spell_choice<Recompute>("recompute", all);
    spell_choice<Offload>("offload", all);
    spell_choice<Dispatcher>("dispatcher", all);
    spell_choice<CpComm>("cp_comm", all);
    spell_choice<Precision>("precision", all);
    return all;
  }();
  return kAll;
}

StackRules early_rules(StackRules rules) { return rules_before(every_value<Sharding>(), std::move(rules)); }

StackRules sharded_rules(StackRules rules) { return rules_before(0, std::move(rules)); }

StackRules after_experts(StackRules rules) {
  const auto are_settled = [](const std::vector<Condition>& conditions) {
    return std::ranges::all_of(conditions,
                               [](const Condition& one) { return facts()[one.fact].settled_early; });
  };
  std::erase_if(rules.combinations, [&](const Combination& rule) {
    return rule.when == trait(Dispatcher::kDeepEp) && (rule.needs | rule.excludes | rule.ignores) == 0 &&
           are_settled(rule.when_facts) && are_settled(rule.needs_facts) && are_settled(rule.excludes_facts);
  });
  return rules;
}

std::string describe(Traits traits, const std::string& separator) {
  std::string text;
  for (const TraitSpelling& spelling : trait_spellings()) {
    if ((traits & spelling.bit) != 0) text += (text.empty() ? "" : separator) + spelling.word;
  }
  return text;
}

}  // namespace meshplan
