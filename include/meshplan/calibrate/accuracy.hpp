// How good the predictions of a validation are. An error is predicted / measured - 1, as a fraction.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "meshplan/calibrate/validation.hpp"

namespace meshplan {

// All but `signed_mean` are of absolute errors.
struct ErrorSummary {
  int count = 0;
  double mean = 0;
  double median = 0;
  double signed_mean = 0;  // above 0: predicted too slow, or too large
  double p80 = 0;
  double worst = 0;
};

ErrorSummary summarise_errors(const std::vector<double>& errors);

// Spearman's, with ties sharing their mean rank. 0 if either side is all one value.
double rank_correlation(const std::vector<double>& a, const std::vector<double>& b);

struct SetAccuracy {
  RowKind kind = RowKind::kRun;
  std::string set;
  ErrorSummary time;
};

struct SweepAccuracy {
  std::string sweep;
  int runs = 0;  // that have a measured step time; at least two
  double rank_correlation = 0;
  double loss = 0;  // how much slower the layout predicted best really was than the best
};

// One value of one row.
struct Miss {
  std::size_t row = 0;
  Comparison value;
};

struct Accuracy {
  int unpredicted = 0;
  std::vector<SetAccuracy> sets;  // by kind, then in the order met
  EnumMap<RowKind, ErrorSummary> time;

  std::vector<SweepAccuracy> sweeps;
  double mean_rank_correlation = 0;
  double mean_loss = 0;

  ErrorSummary allocated;
  ErrorSummary reserved;
  EnumMap<Verdict, int> ran;  // the verdicts on runs that ran
  EnumMap<Verdict, int> ran_out_of_memory;

  std::vector<Miss> worst;  // the furthest off first, by the ratio either way

  std::vector<std::pair<std::string, ErrorSummary>> serving;  // by column. Its `sets` and `time` are of TPOT
};

Accuracy accuracy_of(const Validation& validation, std::size_t worst_rows = 10);

}  // namespace meshplan
