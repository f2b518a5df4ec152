// Lets each rule be written once, for the search (which wants only yes or no) and for people.
#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "meshplan/layout/job.hpp"

namespace meshplan {

// Returns false, and builds the sentence only if someone has asked why.
template <class... Args>
bool refuse(std::string* why, fmt::format_string<Args...> sentence, Args&&... args) {
  if (why != nullptr) *why = fmt::format(sentence, std::forward<Args>(args)...);
  return false;
}

// The layout must already hold by arithmetic.
bool stack_accepts(const Job& job, const Layout& layout, std::string* why);

// The switches that the job's stack accepts with this layout, but does not act on.
Traits ignored_switches(const Job& job, const Layout& layout);

}  // namespace meshplan
