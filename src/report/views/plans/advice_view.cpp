#include "meshplan/report/advice_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "meshplan/core/format.hpp"
#include "meshplan/report/job_view.hpp"

namespace meshplan {
namespace {

constexpr std::size_t kChangesShown = 6;

Report changes_report(const std::string& heading, const std::vector<Change>& changes,
                      const std::string& if_none) {
  Report report;
  report.heading(heading);
  if (changes.empty()) {
    report.note(if_none);
    return report;
  }
  ReportTable table{{{"Change", Align::kLeft, "change"},
                     {"Step", Align::kRight, "step_time_s"},
                     {"Speed", Align::kRight, "gain"},
                     {"Memory", Align::kRight, "memory_gib"},
                     {"Verdict", Align::kLeft, "verdict"}}};
  const bool has_flags =
      std::ranges::any_of(changes, [](const Change& change) { return !change.flags.empty(); });
  if (has_flags) table.columns.push_back({"In the script", Align::kLeft, "flags"});
  bool any_numerics = false;
  for (std::size_t i = 0; i < std::min(changes.size(), kChangesShown); ++i) {
    const Change& change = changes[i];
    const MemoryEstimate& memory = change.estimate.memory;
    any_numerics |= change.moves_numerics;
    table.rows.push_back(
        {change.summary + (change.moves_numerics ? " *" : ""),
         {format_time(change.estimate.step_time), change.estimate.step_time.value()},
         {fmt::format("{:+.1f}%", std::abs(change.gain) < 5e-4 ? 0 : 100 * change.gain), change.gain},
         {format_bytes(memory.needed()), memory.needed() / kGiB},
         {std::string(name_of(memory.verdict)), tone_of(memory.verdict)}});
    if (has_flags) table.rows.back().emplace_back(change.flags, Tone::kDim);
  }
  report.add(std::move(table));
  if (any_numerics) report.note("* changes the arithmetic of training: check the loss curve.", Tone::kDim);
  return report;
}

}  // namespace

Report cures_report(const std::vector<Change>& cures) {
  return changes_report(
      "Cures, the cheapest first", cures,
      "No nearby layout fits. A search finds one further off, or the fewest GPUs that would do.");
}

Report improvements_report(const std::vector<Change>& improvements) {
  return changes_report("Single changes that help most", improvements,
                        "No single change makes it faster and leaves it fitting.");
}

Json change_json(const Change& change) {
  Json settings = Json::object();
  for (const ChangedSetting& setting : change.settings) settings.set(setting.key, setting.to);
  Json json = Json::object({{"change", change.summary},
                            {"settings", settings},
                            {"layout", layout_json(change.estimate.layout)},
                            {"step_time_s", change.estimate.step_time.value()},
                            {"gain", change.gain},
                            {"memory_gib", change.estimate.memory.needed() / kGiB},
                            {"verdict", name_of(change.estimate.memory.verdict)},
                            {"moves_numerics", change.moves_numerics}});
  if (!change.flags.empty()) json.set("flags", change.flags);
  return json;
}

Json changes_json(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const Change& change : changes) list.push(change_json(change));
  return list;
}

}  // namespace meshplan
