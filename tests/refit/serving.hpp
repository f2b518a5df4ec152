// Fits the inference kernels to timings of single kernels, and then the engines to whole runs. The bands and
// the manual's table come from predicting each pair of model and GPU without its own runs.
#pragma once

#include <map>
#include <string>

#include "cost/inference/kernels.hpp"
#include "sources.hpp"

namespace meshplan {

inline const std::string kServingData = MESHPLAN_SOURCE_DIR "/tests/data/measured/serving/";

// By architecture.
std::map<std::string, cost::InferenceKernels> refit_inference_kernels(SourceFiles& files);

void refit_serving(SourceFiles& files, bool list_rows);

}  // namespace meshplan
