// The settings that say what fills a job's sequences.
#pragma once

#include "meshplan/layout/settings.hpp"

namespace meshplan {

// The job's model and sequence length must have been read.
void read_training_data(const Node& settings, ResolvedJob& resolved);

// Whether commas part several values, as in 128,256, or the thousands of one, as in 16,384 and 1,536.
bool reads_as_list(std::string_view text);

// A length or a batch, refused where its commas or its point leave a doubt.
int read_large_count(const Node& value, int most);

// From `global_batch` or `batch_tokens`, once the length is known. False if neither is given.
bool read_batch(const Node& settings, ResolvedJob& resolved);

}  // namespace meshplan
