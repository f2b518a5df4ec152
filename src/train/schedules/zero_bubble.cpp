// ZB-H1 (Qi et al., "Zero Bubble Pipeline Parallelism", 2024): 1F1B with each backward pass split into an
// input gradient I and a weight gradient W. Rank r runs its W's r micro-batches late, so they fill its idle
// end. The bubble is (pp - 1)(F + I - W); rank r holds pp - r micro-batches and r weight gradients.
//
// ZB-H2, their ZB-2p, warms up twice as far and puts off twice as many, for twice the memory. It checks the
// gradients' norm after the optimizer's step, so no rank waits between steps, and the bubble is
// (pp - 1)(F + I - 2 W), or none.
#include <algorithm>

#include "kinds.hpp"

namespace meshplan {
namespace {

template <int kDepth>
Program zero_bubble_program(const PipelineShape& shape, int rank) {
  const Step forward{Pass::kForward, rank};
  const Step input{Pass::kInputGradient, rank};
  const Step weight{Pass::kWeightGradient, rank};
  const int warm_up = std::min(kDepth * (shape.pp - rank - 1), shape.micro_batches);
  const int steady = shape.micro_batches - warm_up;
  const int late = std::min(kDepth * rank, shape.micro_batches);
  const int put_off_in_steady = std::min(late, steady);
  const int put_off_in_cool_down = late - put_off_in_steady;
  return {
      {{forward}, warm_up},
      {{forward, input}, put_off_in_steady},
      {{forward, input, weight}, steady - put_off_in_steady},
      {{input}, put_off_in_cool_down},
      {{input, weight}, warm_up - put_off_in_cool_down},
      {{weight}, late},
  };
}

}  // namespace

const ScheduleKind kZeroBubbleSchedule{.program = zero_bubble_program<1>, .ends_upstream = false};
const ScheduleKind kZeroBubble2pSchedule{
    .program = zero_bubble_program<2>, .ends_upstream = false, .staggered = true};

}  // namespace meshplan
