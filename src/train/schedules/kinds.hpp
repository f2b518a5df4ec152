// What the rest of the engine may know of a schedule. Each is one file in this folder, and one entry in
// `schedule_kind`.
#pragma once

#include <string>

#include "meshplan/schedule/schedule.hpp"

namespace meshplan {

struct ScheduleKind {
  Program (*program)(const PipelineShape&, int rank);  // for training

  // Whether it can play so many micro-batches on so many ranks; if not, and `why` is given, the reason. Null:
  // any.
  bool (*plays)(int pp, int micro_batches, std::string* why) = nullptr;

  bool interleaves = false;  // a rank has several chunks, and must
  int streams = 1;           // 2: half the micro-batches run from the last rank to the first

  // For its floor: a rank's last task is a backward pass that the ranks before it must still carry on.
  bool ends_upstream = true;

  // No rank waits for the others between steps, so each has a step of its own, which starts with its first
  // task.
  bool staggered = false;
};

extern const ScheduleKind kGpipeSchedule, kOneFOneBSchedule, kInterleavedSchedule, kZeroBubbleSchedule,
    kDualPipeSchedule, kZeroBubble2pSchedule;

inline const ScheduleKind& schedule_kind(Schedule schedule) {
  static constexpr EnumMap<Schedule, const ScheduleKind*> kKinds{
      {&kGpipeSchedule, &kOneFOneBSchedule, &kInterleavedSchedule, &kZeroBubbleSchedule, &kDualPipeSchedule,
       &kZeroBubble2pSchedule}};
  return *kKinds[schedule];
}

bool schedule_plays(const PipelineShape& shape, std::string* why);

// The first so many ranks are all different; with two streams the others mirror them.
inline int distinct_ranks(const PipelineShape& shape) {
  return shape.pp / schedule_kind(shape.schedule).streams;
}

inline bool is_staggered(const PipelineShape& shape) {
  return schedule_kind(shape.schedule).staggered && !shape.forward_only;
}

inline bool ends_upstream(const PipelineShape& shape) {
  return schedule_kind(shape.schedule).ends_upstream && !shape.forward_only;
}

}  // namespace meshplan
