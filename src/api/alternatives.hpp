// The jobs that lists in flags such as --cluster and --precision stand for.
#pragma once

#include <string>
#include <vector>

#include "api/invocation.hpp"
#include "meshplan/layout/settings.hpp"

namespace meshplan::api {

struct Alternative {
  ResolvedJob resolved;
  std::string impossible;  // why its GPU cannot run its precision, where other alternatives can
};

// The settings of each combination, the last key varying fastest; just one where there are no lists.
std::vector<Node> combinations(const Invocation& call, std::initializer_list<std::string_view> listed);

std::vector<Alternative> load_alternatives(const Invocation& call,
                                           std::initializer_list<std::string_view> listed);

}  // namespace meshplan::api
