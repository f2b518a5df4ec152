// Interleaved 1F1B, in Megatron's order (Narayanan et al., 2021): a rank takes pp micro-batches through one
// of its chunks, then turns to its next. The bubble is (pp - 1)(F + B) / vpp, with F and B those of a whole
// rank, and rank r holds 2(pp - r - 1) + (vpp - 1) pp + 1 chunks' activations.
#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/refusal.hpp"
#include "kinds.hpp"

namespace meshplan {
namespace {

Program interleaved_program(const PipelineShape& shape, int rank) {
  const int pp = shape.pp;
  const int vpp = shape.vpp;
  const int round = pp * vpp;  // forward passes after which the order repeats
  const std::int64_t passes = std::int64_t{shape.micro_batches} * vpp;
  const auto ahead = static_cast<int>(std::min<std::int64_t>(2 * (pp - rank - 1) + (vpp - 1) * pp, passes));
  const auto rounds = static_cast<int>((passes - ahead) / round);
  const auto pairs_left = static_cast<int>((passes - ahead) % round);

  const auto forward = [&](int nth) { return Step{Pass::kForward, rank + pp * (nth / pp % vpp)}; };
  const auto backward = [&](int nth) {
    return Step{Pass::kBackward, rank + pp * (vpp - 1 - nth / pp % vpp)};
  };

  Program program{{{}, 1}, {{}, rounds}, {{}, 1}};
  auto& warm_up = program[0].steps;
  auto& steady = program[1].steps;
  auto& cool_down = program[2].steps;
  for (int i = 0; i < ahead; ++i) warm_up.push_back(forward(i));
  for (int i = 0; i < round; ++i) steady.insert(steady.end(), {forward(ahead + i), backward(i)});
  cool_down.assign(steady.begin(), steady.begin() + std::ptrdiff_t{2} * pairs_left);
  for (int i = 0; i < ahead; ++i) cool_down.push_back(backward(pairs_left + i));
  return program;
}

}  // namespace

const ScheduleKind kInterleavedSchedule{
    .program = interleaved_program,
    .plays =
        [](int pp, int micro_batches, std::string* why) {
          return micro_batches % pp == 0 ||
                 refuse(why, "schedule interleaved needs pp {} to divide the {} micro-batches of a step", pp,
                        micro_batches);
        },
    .interleaves = true};

}  // namespace meshplan
