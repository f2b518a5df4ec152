#include "meshplan/report/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <unordered_map>

namespace meshplan {
namespace {

// Viewers nest events by comparing their ends, so both ends are rounded alike, to whole nanoseconds.
std::int64_t nanoseconds(Seconds time) { return std::llround(time.value() * 1e9); }

double microseconds(std::int64_t nanos) { return static_cast<double>(nanos) / 1000; }

// Viewers treat process and thread 0 as the idle task.
int process_id(int rank) { return rank + 1; }
int thread_id(int rank, Stream stream) { return 10 * process_id(rank) + static_cast<int>(stream); }

void write_track_names(std::string& text, const Timeline& timeline) {
  const auto out = std::back_inserter(text);
  for (int rank = 0; rank < timeline.ranks; ++rank) {
    fmt::format_to(out,
                   R"({{"ph":"M","name":"process_name","pid":{0},"args":{{"name":"stage {1}"}}}},)"
                   "\n"
                   R"({{"ph":"M","name":"process_sort_index","pid":{0},"args":{{"sort_index":{1}}}}},)"
                   "\n",
                   process_id(rank), rank);
  }
  std::set<std::pair<int, Stream>> tracks;
  for (const Event& event : timeline.events) tracks.emplace(event.rank, event.stream);
  for (const auto& [rank, stream] : tracks) {
    fmt::format_to(out,
                   R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{}"}}}},)"
                   "\n",
                   process_id(rank), thread_id(rank, stream), name_of(stream));
  }
}

void write_events(std::string& text, const std::vector<Event>& events,
                  const std::function<void(double)>& progress) {
  const auto out = std::back_inserter(text);
  std::unordered_map<std::string_view, std::string> quoted_names;
  for (const Event& event : events) {
    const auto done = &event - events.data();
    if (progress && done % 10'000 == 0)
      progress(static_cast<double>(done) / static_cast<double>(events.size()));
    const std::string_view words = event.name.empty() ? name_of(event.kind) : event.name;
    std::string& name = quoted_names[words];
    if (name.empty()) name = Json(words).dump();
    const bool operation = event.kind == EventKind::kOperation;
    const std::int64_t start = nanoseconds(event.start);
    const std::int64_t end = std::max(start, nanoseconds(event.start + event.duration));
    fmt::format_to(out, R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{},"dur":{})", name,
                   operation ? name_of(event.part) : name_of(event.kind), process_id(event.rank),
                   thread_id(event.rank, event.stream), microseconds(start), microseconds(end - start));
    if (event.micro_batch >= 0 && !operation && event.kind != EventKind::kBlock) {
      fmt::format_to(out, R"(,"args":{{"micro_batch":{},"chunk":{}}})", event.micro_batch, event.chunk);
    }
    text += "},\n";
  }
}

}  // namespace

std::string chrome_trace(const Timeline& timeline, const Json& about,
                         const std::function<void(double)>& progress) {
  std::string text =
      fmt::format("{{\"displayTimeUnit\":\"ms\",\"otherData\":{},\"traceEvents\":[\n", about.dump(-1));
  constexpr std::size_t kBytesPerEvent = 120;
  text.reserve(kBytesPerEvent * (timeline.events.size() + timeline.memory.size()));
  write_track_names(text, timeline);
  write_events(text, timeline.events, progress);
  for (const MemorySample& sample : timeline.memory) {
    fmt::format_to(std::back_inserter(text),
                   R"({{"ph":"C","name":"memory","pid":{},"ts":{},"args":{{"allocated_gib":{:.6f}}}}},)"
                   "\n",
                   process_id(sample.rank), microseconds(nanoseconds(sample.time)), sample.allocated / kGiB);
  }
  if (text.ends_with(",\n")) text.erase(text.size() - 2, 1);
  text += "]}\n";
  return text;
}

}  // namespace meshplan
