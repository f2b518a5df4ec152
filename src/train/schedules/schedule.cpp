#include "meshplan/schedule/schedule.hpp"

#include <vector>

#include "core/refusal.hpp"
#include "kinds.hpp"

namespace meshplan {

bool schedule_plays(const PipelineShape& shape, std::string* why) {
  const ScheduleKind& kind = schedule_kind(shape.schedule);
  const std::string_view name = name_of(shape.schedule);
  if (kind.interleaves && shape.vpp == 1) return refuse(why, "schedule {} needs vpp above 1", name);
  if (!kind.interleaves && shape.vpp > 1)
    return refuse(why, "schedule {} has one chunk a rank, not vpp {}", name, shape.vpp);
  if (shape.vpp > 1 && shape.pp == 1) return refuse(why, "vpp {} needs pp above 1", shape.vpp);
  return kind.plays == nullptr || kind.plays(shape.pp, shape.micro_batches, why);
}

std::vector<int> chunks_of_rank(const PipelineShape& shape, int rank) {
  if (schedule_kind(shape.schedule).streams == 2) return {rank, shape.pp - 1 - rank};
  std::vector<int> chunks;
  chunks.reserve(shape.vpp);
  for (int chunk = rank; chunk < shape.chunks(); chunk += shape.pp) chunks.push_back(chunk);
  return chunks;
}

int micro_batches_per_chunk(const PipelineShape& shape) {
  return shape.micro_batches / schedule_kind(shape.schedule).streams;
}

Program program_of_rank(const PipelineShape& shape, int rank) {
  Program program = schedule_kind(shape.schedule).program(shape, rank);
  for (Phase& phase : program) {
    if (shape.forward_only) {
      std::erase_if(phase.steps, [](Step step) { return step.pass != Pass::kForward; });
      for (Step& step : phase.steps) step.paired = false;
    }
    if (phase.steps.empty() || phase.repeats == 0) phase = {{}, 0};
  }
  return program;
}

std::vector<Program> programs_of(const PipelineShape& shape) {
  std::vector<Program> programs;
  programs.reserve(shape.pp);
  for (int rank = 0; rank < shape.pp; ++rank) programs.push_back(program_of_rank(shape, rank));
  return programs;
}

std::vector<Task> tasks_of_rank(const PipelineShape& shape, int rank) {
  const int streams = schedule_kind(shape.schedule).streams;
  std::vector<EnumMap<Pass, int>> done(shape.chunks());
  std::vector<Task> tasks;
  for (const Phase& phase : program_of_rank(shape, rank)) {
    for (int repeat = 0; repeat < phase.repeats; ++repeat) {
      for (const auto [pass, chunk, paired] : phase.steps) {
        // A whole backward pass stands for both of its halves.
        const int whole = pass == Pass::kForward ? 0 : done[chunk][Pass::kBackward];
        const int nth =
            whole + (pass == Pass::kBackward ? done[chunk][Pass::kInputGradient] : done[chunk][pass]);
        ++done[chunk][pass];
        tasks.push_back({pass, chunk, nth * streams + (runs_in_reverse(shape, rank, chunk) ? 1 : 0)});
      }
    }
  }
  return tasks;
}

}  // namespace meshplan
