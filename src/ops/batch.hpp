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

// One micro-batch of a training job.
inline BatchShape micro_batch_of(const Job& job, const Layout& layout) {
  return {.sequences = layout.micro_batch, .new_tokens = job.seq_len};
}

}  // namespace meshplan::ops
