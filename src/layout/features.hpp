// What a measured run can vouch for. A stack's file lists the features that its runs had, and a job that has
// any other is unproven there.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>

#include "meshplan/layout/job.hpp"

namespace meshplan {

struct Feature {
  std::string name;    // in a stack's file
  std::string phrase;  // after "no measured run had"
  bool chosen;         // by the layout, so that another layout of the job may do without it
  std::function<bool(const Job&, const Layout&)> holds;
};

// At most 64. A set of them is a mask with bit i for the i-th.
std::span<const Feature> features();

std::uint64_t features_of(const Job& job, const Layout& layout);

// Those that an entry of `validated` vouches for if it lists none: all but the rarer choices.
std::uint64_t ordinary_features();

}  // namespace meshplan
