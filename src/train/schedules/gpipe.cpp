// GPipe (Huang et al., 2019): every forward pass, then every backward pass.
// The bubble is (pp - 1)(F + B), and a rank holds all of its micro-batches at once.
#include "kinds.hpp"

namespace meshplan {
namespace {

Program gpipe_program(const PipelineShape& shape, int rank) {
  const Step forward{Pass::kForward, rank};
  const Step backward{Pass::kBackward, rank};
  return {{{forward}, shape.micro_batches}, {{backward}, shape.micro_batches}};
}

}  // namespace

const ScheduleKind kGpipeSchedule{gpipe_program};

}  // namespace meshplan
