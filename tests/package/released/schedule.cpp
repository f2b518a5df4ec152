#include "released.hpp"

#include <meshplan/schedule/schedule.hpp>
const Released kScheduleScheduleHeader{
    has_values({Pass::kForward, Pass::kBackward, Pass::kInputGradient, Pass::kWeightGradient}),
    kHolds<(kCountOf<Pass> >= 4)>,
    has_fields<Task, Pass, int, int>(&Task::pass, &Task::chunk, &Task::micro_batch),
    kHolds<std::equality_comparable<Task>>,
    has_fields<PipelineShape, Schedule, int, int, int, bool>(
        &PipelineShape::schedule, &PipelineShape::pp, &PipelineShape::vpp, &PipelineShape::micro_batches,
        &PipelineShape::forward_only),
    has_method<PipelineShape, int() const>(&PipelineShape::chunks),
    kHolds<std::totally_ordered<PipelineShape>>,
    has<std::vector<int>(const PipelineShape&, int)>(&chunks_of_rank),
    has<int(const PipelineShape&)>(&micro_batches_per_chunk),
    has_fields<Step, Pass, int, bool>(&Step::pass, &Step::chunk, &Step::paired),
    has_fields<Phase, std::vector<Step>, int>(&Phase::steps, &Phase::repeats),
    kSame<Program, std::vector<Phase>>,
    has<Program(const PipelineShape&, int)>(&program_of_rank),
    has<std::vector<Program>(const PipelineShape&)>(&programs_of),
    has<std::vector<Task>(const PipelineShape&, int)>(&tasks_of_rank),
    has<bool(const PipelineShape&, int, int)>(&runs_in_reverse),
};
