// The settings that say what fills a job's sequences.
#pragma once

#include "meshplan/layout/settings.hpp"

namespace meshplan {

// The job's model and sequence length must have been read.
void read_training_data(const Node& settings, ResolvedJob& resolved);

}  // namespace meshplan
