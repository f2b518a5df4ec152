// A rank's fullest moment, from the order of its tasks. Every repeat of a phase changes what the rank holds
// by the same amount, so the peak lies in the first repeat or in the last.
#include <algorithm>
#include <cstddef>
#include <vector>

#include "meshplan/simulate/play.hpp"
#include "player.hpp"

namespace meshplan {
namespace {

struct FullestMoment {
  Bytes bytes{-1};
  std::size_t phase = 0;
  int repeat = 0;
  std::size_t step = 0;
};

FullestMoment fullest_moment(const Pipeline& pipeline, const Program& program) {
  FullestMoment fullest;
  Bytes held;
  for (std::size_t phase = 0; phase < program.size(); ++phase) {
    const auto& [steps, repeats] = program[phase];
    FullestMoment in_phase{Bytes(-1) - held, phase};
    Bytes change;
    for (std::size_t step = 0; step < steps.size(); ++step) {
      const Chunk& chunk = pipeline.chunks[steps[step].chunk];
      const Pass pass = steps[step].pass;
      Bytes running = change;
      if (!pipeline.forward_only) change += change_in_held(chunk, pass);
      if (pass == Pass::kForward) running = change;
      if (pass != Pass::kWeightGradient) running += chunk.workspace;
      if (running > in_phase.bytes) in_phase = {running, phase, 0, step};
    }
    // What is left of a round that gives back all that it takes is only rounding.
    if (change > Bytes(-1) && change < Bytes(1)) change = Bytes();
    if (change > Bytes()) in_phase.repeat = repeats - 1;
    in_phase.bytes += held + change * in_phase.repeat;
    if (!steps.empty() && in_phase.bytes > fullest.bytes) fullest = in_phase;
    held += change * repeats;
  }
  return fullest;
}

void count_step(std::vector<ActivationPeak::Held>& counts, Step step, int times) {
  auto& held = *std::ranges::find(counts, step.chunk, &ActivationPeak::Held::chunk);
  held.micro_batches += kMicroBatchesAdded[step.pass] * times;
  held.weight_gradients += kWeightGradientsAdded[step.pass] * times;
}

ActivationPeak peak_of_rank(const Pipeline& pipeline, const PipelineShape& shape, int rank) {
  const Program program = program_of_rank(shape, rank);
  const FullestMoment moment = fullest_moment(pipeline, program);
  const std::vector<Step>& steps = program[moment.phase].steps;
  const Step running = steps[moment.step];

  ActivationPeak peak{moment.bytes};
  if (running.pass != Pass::kWeightGradient) peak.running_chunk = running.chunk;
  for (const int chunk : chunks_of_rank(shape, rank)) peak.held.push_back({chunk});
  if (shape.forward_only) return peak;
  for (std::size_t phase = 0; phase <= moment.phase; ++phase) {
    const int repeats = phase < moment.phase ? program[phase].repeats : moment.repeat;
    for (const Step step : program[phase].steps) count_step(peak.held, step, repeats);
  }
  for (std::size_t step = 0; step < moment.step; ++step) count_step(peak.held, steps[step], 1);
  if (running.pass == Pass::kForward) count_step(peak.held, running, 1);
  return peak;
}

}  // namespace

Bytes activation_peak(const Pipeline& pipeline, const Program& program_of_rank) {
  return fullest_moment(pipeline, program_of_rank).bytes;
}

std::vector<ActivationPeak> activation_peaks(const Pipeline& pipeline) {
  const PipelineShape shape = shape_of(pipeline);
  std::vector<ActivationPeak> peaks;
  peaks.reserve(shape.pp);
  for (int rank = 0; rank < shape.pp; ++rank) peaks.push_back(peak_of_rank(pipeline, shape, rank));
  return peaks;
}

}  // namespace meshplan
