// Packed documents differ in length, so ranks differ in the work of attention, and those that meet wait for
// the slowest. The lengths are distributed as batch.hpp says.
#pragma once

#include "batch.hpp"

namespace meshplan::ops {

// The busiest CP rank's work over the mean, where each has two slices of every sequence.
double slowest_slices(const BatchShape& batch, int cp);

// The mean wait for the slowest data parallel rank, as a share of a rank's own attention.
double wait_for_documents(const Job& job, const Layout& layout);

}  // namespace meshplan::ops
