// From measured runs to what a stack's file says of them, and from left-out errors to the error band.
#pragma once

#include <string>
#include <vector>

#include "meshplan/calibrate/runs.hpp"
#include "train/simulate/error_band.hpp"

namespace meshplan {

// The timed runs of one stack, set by set.
std::vector<ValidatedRuns> evidence_of(const std::string& stack, const std::vector<MeasuredRun>& runs);
std::string validated_text(const std::vector<ValidatedRuns>& sets);

struct LeftOutError {
  double size = 0;  // of predicted / measured - 1
  double weight = 1;
  Doubts doubts;
};

// Sets the weights of the doubts, but for that of assumed hardware: the likeliest for Laplace errors, scaled
// so that four errors in five are covered.
void fit_band(Runtime& runtime, const std::vector<LeftOutError>& errors);

}  // namespace meshplan
