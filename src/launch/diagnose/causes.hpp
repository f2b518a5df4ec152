// Why a job may be slower, or faster, than its estimate.
#pragma once

#include "meshplan/launch/diagnosis.hpp"

namespace meshplan {

// The likeliest first. `comparison` must have its measured steps and its pace.
std::vector<Cause> likely_causes(const Launch& launch, const Estimate& estimate, const TrainingLog& log,
                                 const LogComparison& comparison);

}  // namespace meshplan
