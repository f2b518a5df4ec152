// 1F1B (PipeDream-Flush; Narayanan et al., 2021): fill the pipeline, then alternate forward and backward.
// The bubble is GPipe's, but rank r holds only pp - r micro-batches.
#include <algorithm>

#include "kinds.hpp"

namespace meshplan {
namespace {

Program one_f_one_b_program(const PipelineShape& shape, int rank) {
  const Step forward{Pass::kForward, rank};
  const Step backward{Pass::kBackward, rank};
  const int warm_up = std::min(shape.pp - rank - 1, shape.micro_batches);
  return {{{forward}, warm_up}, {{forward, backward}, shape.micro_batches - warm_up}, {{backward}, warm_up}};
}

}  // namespace

const ScheduleKind kOneFOneBSchedule{one_f_one_b_program};

}  // namespace meshplan
