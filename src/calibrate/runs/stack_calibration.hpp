// The step of a calibration that tunes the stack to the user's own runs.
#pragma once

#include "meshplan/calibrate/calibration.hpp"

namespace meshplan {

// The runs are predicted with what `result.profile` holds so far, which gains the stack's constants.
void calibrate_stack(const std::vector<Node>& rows, const CalibrationOptions& options, Calibration& result);

}  // namespace meshplan
