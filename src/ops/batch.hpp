// The tokens that one pass works on. Training, packed documents, prefill and decode are all values of this.
#pragma once

#include <cstdint>

#include "meshplan/layout/job.hpp"

namespace meshplan::ops {

struct BatchShape {
  std::int64_t sequences = 1;
  std::int64_t new_tokens = 0;  // of each sequence
  std::int64_t context = 0;     // the tokens before those, whose keys and values are cached

  // Over the documents of one sequence, where attention is confined to each; 0 where it spans the sequence.
  double squared_lengths = 0;

  [[nodiscard]] double tokens() const {
    return static_cast<double>(new_tokens) * static_cast<double>(sequences);
  }
};

// Packed documents are taken to end at random places, so the n of a sequence share it as a flat Dirichlet
// distribution, and the squares of their shares sum to 2 / (n + 1) on average.
inline double documents_per_sequence(const Job& job) {
  return job.data.packing == Packing::kMasked ? static_cast<double>(job.seq_len) / job.data.doc_len : 1;
}

// One micro-batch of a training job. Padding is computed like any other token.
inline BatchShape micro_batch_of(const Job& job, const Layout& layout) {
  const double documents = documents_per_sequence(job);
  const double length = job.seq_len;
  return {.sequences = layout.micro_batch,
          .new_tokens = job.seq_len,
          .squared_lengths = documents > 1 ? 2 * length * length / (documents + 1) : 0};
}

}  // namespace meshplan::ops
