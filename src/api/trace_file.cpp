#include <fmt/format.h>

#include <cmath>

#include "api/planning.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/limits.hpp"
#include "meshplan/report/job_view.hpp"
#include "meshplan/report/trace.hpp"

namespace meshplan::api {
namespace {

const std::vector<std::string_view>& detail_names() {
  static const std::vector<std::string_view> kNames{"tasks", "blocks", "operations"};  // in Detail's order
  return kNames;
}

std::string_view detail_name(Detail detail) { return detail_names()[static_cast<std::size_t>(detail)]; }

Detail choose_detail(const Invocation& call, const Job& job, const Layout& layout) {
  const Node* asked = call.find("trace_detail");
  const std::vector<Detail> details = asked != nullptr
                                          ? std::vector{static_cast<Detail>(asked->as_one_of(detail_names()))}
                                          : std::vector{Detail::kOperations, Detail::kBlocks, Detail::kTasks};
  std::string excess;
  for (const Detail detail : details) {
    const double events = count_events(job, layout, detail);
    if (events <= static_cast<double>(kMaxTraceEvents)) {
      if (!excess.empty()) call.warn(fmt::format("{}, so it stops at {}", excess, detail_name(detail)));
      return detail;
    }
    excess = fmt::format("a trace of {} would have {} events, more than the limit of {}", detail_name(detail),
                         format_integer(std::llround(events)), format_integer(kMaxTraceEvents));
  }
  call.find("trace")->fail(excess + "; a smaller --global-batch shows the same pattern");
}

// Gives the number of events.
std::int64_t write_trace(const Invocation& call, const std::string& path, const Job& job,
                         const Layout& layout, Detail detail) {
  const Timeline step = timeline(job, layout, detail);
  const Json about = Json::object({{"job", job_json(job)},
                                   {"layout", layout_json(layout)},
                                   {"step_time_s", step.step_time.value()},
                                   {"detail", detail_name(detail)}});
  write_text(path, chrome_trace(step, about, call.progress("Tracing")));
  return std::ssize(step.events);
}

}  // namespace

std::vector<Flag> trace_flags() {
  return {{"trace", "FILE", "Also write the simulated step as a Chrome trace, for Perfetto"},
          {"trace_detail",
           "WORD",
           "The finest events of the trace (default: the finest within the limit on its size)",
           {detail_names().begin(), detail_names().end()}}};
}

void write_trace_if_asked(const Invocation& call, const Job& job, const Layout& layout) {
  const std::optional<std::string> path = call.text("trace");
  if (!path) {
    if (const Node* detail = call.find("trace_detail")) detail->fail("needs --trace FILE");
    return;
  }
  const Detail detail = choose_detail(call, job, layout);
  const std::int64_t events = write_trace(call, *path, job, layout, detail);
  call.inform(fmt::format("wrote {}: {} events, down to {}; open it in Perfetto", *path,
                          format_integer(events), detail_name(detail)));
}

}  // namespace meshplan::api
