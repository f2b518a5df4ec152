// ZB-H1 (Qi et al., "Zero Bubble Pipeline Parallelism", 2024): 1F1B with each backward pass split into an
// input gradient I and a weight gradient W. Rank r runs its W's r micro-batches late, so they fill its idle
// end. The bubble is (pp - 1)(F + I - W); rank r holds pp - r micro-batches and r weight gradients.
#include <algorithm>

#include "kinds.hpp"

namespace meshplan {
namespace {

Program zero_bubble_program(const PipelineShape& shape, int rank) {
  const Step forward{Pass::kForward, rank};
  const Step input{Pass::kInputGradient, rank};
  const Step weight{Pass::kWeightGradient, rank};
  const int warm_up = std::min(shape.pp - rank - 1, shape.micro_batches);
  const int steady = shape.micro_batches - warm_up;
  const int late = std::min(rank, shape.micro_batches);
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

const ScheduleKind kZeroBubbleSchedule{.program = zero_bubble_program, .ends_upstream = false};

}  // namespace meshplan
