// Seconds for the pieces of one step of one worker, read off the model's operations. A step is any mix of
// prefill and decode, so each piece depends on one thing alone:
//
//   dense      the tokens of one lane            experts    the tokens of all attention ranks
//   decoding   the sequences and their context   prefill    one chunk of a prompt and what precedes it
//   head       the tokens that are sampled
//
// With a pipeline they are for a micro-batch's whole trip, at the pace of the fullest stage.
#pragma once

#include <cstdint>

#include "serve/operations.hpp"

namespace meshplan::serve {

enum class StepPart : std::uint8_t { kGemm, kExperts, kAttention, kMemoryBound, kTp, kEp, kPp, kHost };
constexpr auto names_of(StepPart /*tag*/) {
  return Names<8>{"gemm", "experts", "attention", "memory_bound", "tp", "ep", "pp", "host"};
}

struct StepParts : EnumMap<StepPart, Seconds> {
  [[nodiscard]] Seconds total() const {
    Seconds sum;
    for (const Seconds part : values) sum += part;
    return sum;
  }
  void add(const StepParts& other, double times) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += other.values[i] * times;
  }
};

class StepPricer {
 public:
  // The job must outlive it.
  StepPricer(const ServingJob& job, const Worker& worker);

  [[nodiscard]] StepParts dense(std::int64_t tokens) const;
  [[nodiscard]] Seconds experts(double tokens) const;
  [[nodiscard]] Seconds decoding(std::int64_t sequences, std::int64_t context) const;
  [[nodiscard]] Seconds prefill(std::int64_t tokens, std::int64_t context) const;
  [[nodiscard]] StepParts head(std::int64_t tokens) const;

  // The host's time to launch a step that no CUDA graph holds.
  [[nodiscard]] Seconds launching() const { return launching_; }
  [[nodiscard]] const ForwardPass& pass() const { return pass_; }

 private:
  struct ExpertGemm {
    cost::StreamedGemm gemm;
    int layers = 0;
  };

  [[nodiscard]] StepParts price(const Block& block, const ops::Operation& operation) const;
  [[nodiscard]] Seconds linear_time(const Block& block, const ops::Operation& operation) const;
  [[nodiscard]] Seconds exchange_time(const ops::ExpertExchange& exchange) const;
  [[nodiscard]] Seconds all_reduce_time(Bytes size) const;
  [[nodiscard]] Seconds pass_time(Bytes moved) const;
  [[nodiscard]] Seconds per_sequence(const ops::BatchShape& batch, bool decodes) const;

  const ServingJob* job_;
  Worker worker_;
  ForwardPass pass_;
  double uneven_stages_;
  std::vector<ExpertGemm> expert_gemms_;
  Seconds launching_;
};

}  // namespace meshplan::serve
