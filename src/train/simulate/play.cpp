#include "meshplan/simulate/play.hpp"

#include <algorithm>
#include <vector>

#include "player.hpp"

namespace meshplan {

PipelineShape shape_of(const Pipeline& pipeline) {
  const auto pp = static_cast<int>(pipeline.ranks.size());
  return {pipeline.schedule, pp, static_cast<int>(pipeline.chunks.size()) / pp, pipeline.micro_batches,
          pipeline.forward_only};
}

Playback play(const Pipeline& pipeline, const std::vector<Program>& programs) {
  constexpr int kFewestToSkip = 4;
  Player player(pipeline, programs);
  for (int phase = 0; phase < std::ssize(programs.front()); ++phase) {
    int repeats = programs.front()[phase].repeats;
    for (const Program& program : programs) repeats = std::min(repeats, program[phase].repeats);
    if (repeats >= kFewestToSkip) play_periodic_phase(player, phase, repeats);
  }
  player.run_to_end();
  return player.playback();
}

Playback play(const Pipeline& pipeline) { return play(pipeline, programs_of(shape_of(pipeline))); }

std::vector<PlayedTask> play_every_task(const Pipeline& pipeline) {
  const PipelineShape shape = shape_of(pipeline);
  const std::vector<Program> programs = programs_of(shape);
  std::vector<std::vector<Player::Span>> spans(shape.pp);
  Player(pipeline, programs, &spans).run_to_end();

  std::vector<PlayedTask> played;
  played.reserve(spans.size() * spans.front().size());
  for (int rank = 0; rank < shape.pp; ++rank) {
    auto span = spans[rank].begin();
    Bytes held;
    for (const Task& task : tasks_of_rank(shape, rank)) {
      if (!shape.forward_only) held += change_in_held(pipeline.chunks[task.chunk], task.pass);
      played.push_back({rank, task, span->start, span->end, std::max(held, Bytes())});
      ++span;
    }
  }
  return played;
}

}  // namespace meshplan
