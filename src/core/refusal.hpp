// Lets each rule be written once, for the search (which wants only yes or no) and for people.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

namespace meshplan {

// Returns false, and builds the sentence only if someone has asked why.
template <class... Args>
bool refuse(std::string* why, fmt::format_string<Args...> sentence, Args&&... args) {
  if (why != nullptr) *why = fmt::format(sentence, std::forward<Args>(args)...);
  return false;
}

}  // namespace meshplan
