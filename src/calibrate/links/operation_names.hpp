// The names of collectives, however their words are joined.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "meshplan/cost/collectives.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan {

// Takes "send_recv", "AllReduce" and "alltoall_perf" alike.
inline std::optional<Collective> collective_spelled(std::string_view typed) {
  const auto letters = [](std::string_view name) {
    std::string joined = folded_key(name);
    if (joined.ends_with("_perf")) joined.resize(joined.rfind('_'));
    std::erase(joined, '_');
    return joined;
  };
  const std::string wanted = letters(typed);
  for (const Collective op : all_of<Collective>()) {
    if (letters(name_of(op)) == wanted) return op;
  }
  return std::nullopt;
}

}  // namespace meshplan
