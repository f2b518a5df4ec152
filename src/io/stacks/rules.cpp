// A stack's `rules`, from and to its file.
#include <algorithm>
#include <utility>

#include "layout/facts.hpp"
#include "layout/trait_spellings.hpp"
#include "meshplan/input/node.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {
namespace {

constexpr Names<10> kListKeys{"degrees",    "schedule", "sharding",  "recompute", "offload",
                              "dispatcher", "cp_comm",  "precision", "switches",  "allows"};

// The traits under `key` that the list leaves out.
Traits left_out(const Node& list, std::string_view key) {
  std::vector<std::string_view> values;
  std::vector<Traits> bits;
  Traits missing = 0;
  for (const TraitSpelling& spelling : trait_spellings()) {
    if (spelling.key != key) continue;
    values.push_back(spelling.value);
    bits.push_back(spelling.bit);
    missing |= spelling.bit;
  }
  for (const Node& item : list.as_list()) missing &= ~bits[item.as_one_of(values)];
  return missing;
}

Condition read_condition(const Node& item, std::size_t fact) {
  const std::string_view values = std::string_view(item.text).substr(facts()[fact].name.size());
  const std::vector<std::string_view>& choices = facts()[fact].choices;
  Condition condition{fact};
  for (const std::string_view word : split(values.empty() ? "true" : values, '/')) {
    const Node value = Node::scalar(item.key, std::string(trimmed(word)), item.where);
    condition.values.emplace_back(choices.empty() ? value.text : choices[value.as_one_of(choices)]);
  }
  if (values.empty() && choices.empty()) item.fail(item.text + " needs a value");
  return condition;
}

Traits read_words(const Node* list, std::vector<Condition>& conditions) {
  if (list == nullptr) return 0;
  std::vector<std::string_view> words;
  for (const TraitSpelling& spelling : trait_spellings()) words.emplace_back(spelling.word);
  Traits traits = 0;
  for (const Node& item : list->as_list()) {
    const auto fact = std::ranges::find(facts(), item.text.substr(0, item.text.find(' ')), &RuleFact::name);
    if (fact == facts().end()) {
      traits |= trait_spellings()[item.as_one_of(words)].bit;
    } else {
      conditions.push_back(read_condition(item, static_cast<std::size_t>(fact - facts().begin())));
    }
  }
  return traits;
}

Combination read_combination(const Node& map) {
  Fields fields(map);
  Combination rule;
  rule.when = read_words(fields.optional("when"), rule.when_facts);
  rule.needs = read_words(fields.optional("needs"), rule.needs_facts);
  rule.excludes = read_words(fields.optional("excludes"), rule.excludes_facts);
  if (const Node* list = fields.optional("ignores")) {
    for (const Node& item : list->as_list())
      rule.ignores |=
          trait(item.as_one_of({"tp_overlap", "dp_overlap"}) == 0 ? Trait::kTpOverlap : Trait::kDpOverlap);
  }
  if (const Node* because = fields.optional("because")) rule.because = because->as_text();
  fields.finish();
  if ((rule.needs | rule.excludes | rule.ignores) == 0 && rule.needs_facts.empty() &&
      rule.excludes_facts.empty())
    map.fail("a combination must have `needs` or `excludes`, or else `ignores`");
  return rule;
}

}  // namespace

StackRules read_stack_rules(const Node& map) {
  Fields fields(map);
  StackRules rules;
  for (const std::string_view key : kListKeys) {
    if (const Node* list = fields.optional(key)) rules.lacks |= left_out(*list, key);
  }
  // Files written before it existed did not mean to offer it.
  if (map.find("offload") == nullptr) rules.lacks |= trait(Offload::kParameters);
  // The two differ only in how far they warm up.
  if ((rules.lacks & trait(Schedule::kZeroBubble)) == 0) rules.lacks &= ~trait(Schedule::kZeroBubble2p);
  if (const Node* split = fields.optional("stage_split")) rules.stage_split = split->as<StageSplit>();
  if (const Node* list = fields.optional("combinations")) {
    for (const Node& item : list->as_list()) rules.combinations.push_back(read_combination(item));
  }
  fields.finish();
  return rules;
}

Node to_node(const StackRules& rules) {
  Node map{.kind = Node::Kind::kMap, .key = "rules"};
  for (const std::string_view key : kListKeys) {
    Node list{.kind = Node::Kind::kList, .key = std::string(key)};
    for (const TraitSpelling& spelling : trait_spellings()) {
      if (spelling.key != key || (rules.lacks & spelling.bit) != 0) continue;
      list.children.push_back(Node::scalar(list.key, std::string(spelling.value), {}));
    }
    map.children.push_back(std::move(list));
  }
  map.children.push_back(Node::scalar("stage_split", std::string(name_of(rules.stage_split)), {}));
  Node combinations{.kind = Node::Kind::kList, .key = "combinations"};
  for (const Combination& rule : rules.combinations) {
    Node item{.kind = Node::Kind::kMap};
    const auto add = [&](const char* key, Traits traits, const std::vector<Condition>& conditions) {
      std::string words = describe(traits, ", ");
      for (const Condition& condition : conditions)
        words += (words.empty() ? "" : ", ") + spelling_of(condition);
      if (!words.empty()) item.children.push_back(Node::scalar(key, words, {}));
    };
    add("when", rule.when, rule.when_facts);
    add("needs", rule.needs, rule.needs_facts);
    add("excludes", rule.excludes, rule.excludes_facts);
    add("ignores", rule.ignores, {});
    if (!rule.because.empty()) item.children.push_back(Node::scalar("because", rule.because, {}));
    combinations.children.push_back(std::move(item));
  }
  map.children.push_back(std::move(combinations));
  return map;
}

}  // namespace meshplan
