#include "serve/step_timer.hpp"

namespace meshplan::serve {
namespace {

constexpr unsigned kMantissaBits = 52;
constexpr std::uint64_t kOne = std::bit_cast<std::uint64_t>(1.0);
constexpr std::size_t kDoublings = 33;  // of any count in a step
constexpr Seconds kUnpriced{-1};

// The leading bits of a double are the index of a logarithmic grid, and the rest the way to its next point.
struct GridPlace {
  std::size_t index;
  double onward;
};

GridPlace place_of(double count, unsigned bits) {
  const std::uint64_t above_one = std::bit_cast<std::uint64_t>(std::max(1.0, count)) - kOne;
  const std::uint64_t cell = std::uint64_t{1} << (kMantissaBits - bits);
  return {static_cast<std::size_t>(above_one >> (kMantissaBits - bits)),
          static_cast<double>(static_cast<std::int64_t>(above_one & (cell - 1))) /
              static_cast<double>(static_cast<std::int64_t>(cell))};
}

double count_at(std::size_t index, unsigned bits) {
  return std::bit_cast<double>(kOne + (std::uint64_t{index} << (kMantissaBits - bits)));
}

}  // namespace

template <class Price>
Seconds StepTimer::Grid::along(std::size_t column, double x, const Price& price) {
  const std::size_t first = column * (kDoublings << bits_);
  if (samples_.size() <= first) samples_.resize(first + (kDoublings << bits_), kUnpriced);
  const auto sample = [&](std::size_t index) {
    Seconds& time = samples_[first + index];
    if (time < Seconds{}) time = price(count_at(index, bits_), count_at(column, 0));
    return time;
  };
  const auto [index, onward] = place_of(x, bits_);
  return onward == 0 ? sample(index) : sample(index) * (1 - onward) + sample(index + 1) * onward;
}

template <class Price>
Seconds StepTimer::Grid::at(double x, const Price& price) {
  return along(0, x, [&](double count, double /*unused*/) { return price(count); });
}

template <class Price>
Seconds StepTimer::Grid::at(double x, double y, const Price& price) {
  const auto [column, onward] = place_of(y, 0);
  const Seconds lower = along(column, x, price);
  return onward == 0 ? lower : lower * (1 - onward) + along(column + 1, x, price) * onward;
}

StepTimer::StepTimer(const ServingJob& job, const Worker& worker)
    : job_(&job), worker_(worker), pricer_(job, worker), memory_(memory_of(job, worker, pricer_.pass())) {}

Seconds StepTimer::dense(double tokens) {
  return dense_.at(tokens, [&](double count) { return pricer_.dense(std::llround(count)).total(); });
}

Seconds StepTimer::experts(double tokens) {
  if (!job_->model.has_experts()) return {};
  return experts_.at(tokens, [&](double count) { return pricer_.experts(count); });
}

Seconds StepTimer::head(double tokens) {
  return head_.at(tokens, [&](double count) { return pricer_.head(std::llround(count)).total(); });
}

Seconds StepTimer::decoding(const Batch& batch) {
  if (batch.decoding == 0) return {};
  return decoding_.at(batch.decoding, batch.context / batch.decoding + 1, [&](double sequences, double keys) {
    return pricer_.decoding(std::llround(sequences), std::llround(keys) - 1);
  });
}

void StepTimer::add_prompt(Batch& batch, double tokens, double context) {
  ++batch.prompts;
  batch.prompt_tokens += tokens;
  batch.prompt_attention += prefill_.at(tokens, context + 1, [&](double chunk, double keys) {
    return pricer_.prefill(std::llround(chunk), std::llround(keys) - 1);
  });
}

StepTime StepTimer::time_of(std::span<const Batch> lanes, int copies) {
  const int drafts = job_->draft_tokens;
  StepTime time;
  const Batch* fullest = &lanes.front();
  double tokens = 0;
  int sequences = 0;
  int most_sequences = 0;
  bool prefills = false;
  const auto weigh = [&](const Batch& batch) {
    const double own = batch.decoding * (1.0 + drafts) + batch.prompt_tokens;
    const Seconds linear = dense(own);
    const Seconds attention = decoding(batch) + batch.prompt_attention;
    if (linear + attention <= time.dense + time.attention) return;
    time.dense = linear;
    time.attention = attention;
    time.tokens = own;
  };
  for (const Batch& batch : lanes) {
    tokens += batch.decoding * (1.0 + drafts) + batch.prompt_tokens;
    sequences += batch.decoding;
    most_sequences = std::max(most_sequences, batch.decoding + batch.prompts);
    if (batch.context > fullest->context) fullest = &batch;
    if (batch.prompts == 0) continue;
    prefills = true;
    weigh(batch);
  }
  if (fullest->prompts == 0) weigh(*fullest);

  // The experts serve the attention ranks of one micro-batch.
  const double share = static_cast<double>(copies) / worker_.pp;
  time.experts = experts(std::max(time.tokens, tokens * share));
  time.head = head(most_sequences + fullest->decoding * drafts);
  if (drafts > 0 && sequences > 0) {
    // Each draft token takes a pass through one layer and the head.
    const double layers = static_cast<double>(drafts) / job_->model.layers;
    time.dense += dense(fullest->decoding) * layers;
    time.attention += decoding(*fullest) * layers;
    time.experts += experts(sequences * share) * layers;
    time.head += head(fullest->decoding) * drafts;
  }
  const EngineConstants& constants = job_->engine.constants;
  if (prefills) time.host = std::max(Seconds{}, launching() - time.total());
  time.host += constants.step_overhead + constants.sequence_overhead * most_sequences;
  return time;
}

StepParts StepTimer::parts_of(const StepTime& sum, double steps) const {
  StepParts parts;
  if (steps == 0) return parts;
  const std::int64_t tokens = std::max<std::int64_t>(1, std::llround(sum.tokens / steps));
  const StepParts layers = pricer_.dense(tokens);
  parts.add(layers, sum.dense / layers.total());
  parts[StepPart::kGemm] += sum.head;
  parts[StepPart::kExperts] += sum.experts;
  parts[StepPart::kAttention] += sum.attention;
  parts[StepPart::kHost] += sum.host;
  return parts;
}

}  // namespace meshplan::serve
