// The measured runs that a stack's predictions have been checked against, set by set.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "meshplan/core/precision.hpp"

namespace meshplan {

struct Node;

struct ValidatedRuns {
  std::string set;
  double error = 0;  // the band of a job that most resembles this set is at least this
  bool experts = false;
  std::vector<std::string> gpus;
  std::vector<Precision> precisions;
  int most_gpus = 0;
  int longest_sequence = 0;
  std::uint64_t features = ~std::uint64_t{0};  // what else its runs had, as a mask
};

std::vector<ValidatedRuns> read_validated_runs(const Node& list);

}  // namespace meshplan
