// DualPipe (DeepSeek-V3 Technical Report, 2024): half the micro-batches enter at each end, so a rank serves
// an early chunk of one stream and a late chunk of the other. The bubble is (pp/2 - 1)(F&B + B - 3W), and a
// rank holds pp + 1 micro-batches. A paired forward and backward pass, F&B, takes F + B here: the traffic
// that the pairing hides is in the chunks' costs.
#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/refusal.hpp"
#include "kinds.hpp"

namespace meshplan {
namespace {

// The last backward passes put their weight gradients off, and those run in the order in which they arose.
Phase dualpipe_drain(int early, int late, int from_end, int from_middle) {
  Phase drain;
  std::vector<int> put_off;
  std::size_t caught_up = 0;
  const auto input_gradient = [&](int chunk) {
    drain.steps.push_back({Pass::kInputGradient, chunk});
    put_off.push_back(chunk);
  };
  const auto weight_gradient = [&] { drain.steps.push_back({Pass::kWeightGradient, put_off[caught_up++]}); };

  for (int i = 0; i < 2 * (from_end + 1); ++i) {
    const int chunk = i % 2 == 0 ? late : early;
    if (i <= from_end) {
      drain.steps.push_back({Pass::kBackward, chunk});
    } else {
      input_gradient(chunk);
    }
  }
  for (int i = 0; i < from_middle; ++i) {
    weight_gradient();
    input_gradient(early);
  }
  while (caught_up < put_off.size()) weight_gradient();
  return drain;
}

Program dualpipe_program(const PipelineShape& shape, int rank) {
  const int from_end = std::min(rank, shape.pp - 1 - rank);
  const int from_middle = shape.pp / 2 - 1 - from_end;
  const int early = from_end;
  const int late = shape.pp - 1 - from_end;
  const Step forward_early{Pass::kForward, early};
  const Step forward_late{Pass::kForward, late};
  const Step backward_early{Pass::kBackward, early};
  const Step backward_late{Pass::kBackward, late};
  const Step paired_early{Pass::kForward, early, true};
  const Step paired_late{Pass::kForward, late, true};
  const int steady = shape.micro_batches / 2 - shape.pp + from_end + 1;
  return {
      {{forward_early}, 2 * from_middle},
      {{forward_early, forward_late}, from_end + 1},
      {{{Pass::kInputGradient, late}, {Pass::kWeightGradient, late}, forward_late}, from_middle},
      {{paired_early, backward_late, paired_late, backward_early}, steady},
      {{backward_late, paired_late, backward_early}, from_middle},
      dualpipe_drain(early, late, from_end, from_middle),
  };
}

}  // namespace

const ScheduleKind kDualPipeSchedule{
    .program = dualpipe_program,
    .plays =
        [](int pp, int micro_batches, std::string* why) {
          if (pp % 2 != 0) return refuse(why, "schedule dualpipe needs an even pp, not {}", pp);
          return (micro_batches % 2 == 0 && micro_batches >= 2 * pp) ||
                 refuse(
                     why,
                     "schedule dualpipe needs an even number of micro-batches, at least 2 x pp = {}, not {}",
                     2 * pp, micro_batches);
        },
    .streams = 2,
    .ends_upstream = false};

}  // namespace meshplan
