// The words for traits, which messages and stack files share.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "meshplan/layout/stack_rules.hpp"

namespace meshplan {

// One trait as a stack's file names it: in the list under `key`, and as `word` in a combination.
struct TraitSpelling {
  Traits bit;
  std::string_view key;
  std::string_view value;
  std::string word;
};

const std::vector<TraitSpelling>& trait_spellings();

}  // namespace meshplan
