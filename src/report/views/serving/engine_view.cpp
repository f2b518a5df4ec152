#include <fmt/format.h>

#include "io/serving/engine_file.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/launch/shell.hpp"
#include "meshplan/report/text.hpp"
#include "report/views/serving/serving_view.hpp"

namespace meshplan::serve {
namespace {

Json constants_json(const EngineConstants& constants) {
  Json json = Json::object();
  for (const EngineConstant& constant : kEngineConstants)
    json.set(constant.key, constant_text(constant, constants));
  return json;
}

}  // namespace

Report engine_report(const Engine& engine) {
  constexpr EnumMap<Prefill, const char*> kPrefills{{"are cut into chunks that share steps with decoding",
                                                     "share steps with decoding, whole",
                                                     "have steps of their own"}};
  constexpr EnumMap<Budget, const char*> kBudgets{{"the GPU, for all that the engine holds",
                                                   "the GPU, for weights and KV cache",
                                                   "what is left free, for the KV cache"}};
  Report report;
  report.fact({"Engine", engine.title, engine.reference});
  report.fact({"Source", engine.source});
  report.fact({"Prompts", kPrefills[engine.prefill]});
  report.fact({"Admission", fmt::format("sets aside cache for {} of a request's output",
                                        format_percent(engine.output_reserve, 0))});
  report.fact({"A step",
               fmt::format("at most {} and {}", counted(engine.max_batch, "request"),
                           counted(engine.max_tokens, "token")),
               "on an H100"});
  report.fact({"Memory", fmt::format("memory_fraction is a share of {}", kBudgets[engine.budget])});
  if (!engine.measured.empty()) report.fact({"Measured", list_in_words(engine.measured)});
  ReportTable table{{{"Constant"}, {"Value", Align::kRight}}};
  for (const EngineConstant& constant : kEngineConstants)
    table.rows.push_back({std::string(constant.key), constant_text(constant, engine.constants)});
  report.add(std::move(table));
  return report;
}

Json engine_json(const Engine& engine) {
  return Json::object({{"kind", "engine"},
                       {"name", engine.name},
                       {"title", engine.title},
                       {"source", engine.source},
                       {"prefill", name_of(engine.prefill)},
                       {"budget", name_of(engine.budget)},
                       {"max_batch", engine.max_batch},
                       {"max_tokens", engine.max_tokens},
                       {"constants", constants_json(engine.constants)},
                       {"measured", engine.measured}});
}

Report calibration_report(const EngineCalibration& calibration, const std::string& out) {
  Report report;
  report.fact({"Engine", fmt::format("{} on {}", calibration.before.name, calibration.profile.gpu.text)});
  report.fact({"Error",
               fmt::format("{} before, {} after", format_percent(calibration.error_before),
                           format_percent(calibration.error_after)),
               fmt::format("the mean on the {} fitted", counted(calibration.runs, "run"))});
  for (const std::string& warning : calibration.warnings)
    report.fact({"Warning", warning, "", Tone::kWarning});
  ReportTable table{{{"Constant"}, {"Before", Align::kRight}, {"After", Align::kRight}}};
  for (const EngineConstant& constant : kEngineConstants)
    table.rows.push_back({std::string(constant.key), constant_text(constant, calibration.before.constants),
                          constant_text(constant, calibration.after)});
  report.add(std::move(table));
  report.note("The profile is written. `plan serve` takes it as:");
  report.add(Verbatim{"--calibration " + shell_word(out)});
  return report;
}

Json calibration_json(const EngineCalibration& calibration, const std::string& out) {
  return Json::object({{"out", out},
                       {"gpu", calibration.profile.gpu.text},
                       {"engine", Json::object({{"name", calibration.before.name},
                                                {"runs", calibration.runs},
                                                {"error_before", calibration.error_before},
                                                {"error_after", calibration.error_after},
                                                {"constants", constants_json(calibration.after)}})},
                       {"warnings", calibration.warnings}});
}

}  // namespace meshplan::serve
