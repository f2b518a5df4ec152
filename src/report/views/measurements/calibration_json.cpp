#include "meshplan/report/calibration_view.hpp"

namespace meshplan {
namespace {

Json spread_json(const ErrorSpread& errors) {
  return Json::object({{"median", errors.median}, {"p90", errors.p90}});
}

Json family_json(const FamilyFit& family) {
  Json json = Json::object({{"table", name_of(family.table)}, {"name", family.name}, {"rows", family.rows}});
  if (family.table == KernelTable::kStream) {
    json.set("best_gb_per_s", family.bandwidth / kGBps);
  } else {
    json.set("best_tflop_per_s", family.flop_rate / kTflops);
  }
  return json.merge(
      Json::object({{"speed", family.speed},
                    {"error_before", spread_json(family.before)},
                    {"error_fitted", spread_json(family.fitted)},
                    {"error_held_out", family.has_held_out ? spread_json(family.held_out) : Json()},
                    {"outliers", family.outliers.size()}}));
}

Json card_json(const CardSpeed& card) {
  Json slowdown = Json::object();
  for (const KernelTable kind : {KernelTable::kGemm, KernelTable::kAttention, KernelTable::kStream}) {
    if (card.slowdown[kind] > 0) slowdown.set(name_of(kind), card.slowdown[kind]);
  }
  return Json::object(
      {{"name", card.name}, {"uuid", card.uuid}, {"slow", card.worst() > kSlowCard}, {"slowdown", slowdown}});
}

Json fitted_link_json(const FittedLink& link) {
  return Json::object({{"link", link.tier.link_name},
                       {"runs", link.runs},
                       {"ring_efficiency", link.tier.constants.ring_efficiency},
                       {"error_before", link.error_before},
                       {"error_fitted", link.error_fitted},
                       {"error_held_out", link.error_held_out ? Json(*link.error_held_out) : Json()}});
}

Json stack_fit_json(const StackFit& fit) {
  Json constants = Json::object();
  for (const TunedConstant& constant : fit.constants) {
    constants.set(constant.key, Json::object({{"before", constant.before}, {"after", constant.after}}));
  }
  return Json::object({{"name", fit.stack},
                       {"runs", fit.runs},
                       {"error_before", fit.error_before},
                       {"error_fitted", fit.error_after},
                       {"constants", constants}});
}

template <class Item>
Json json_of_each(const std::vector<Item>& items, Json (*convert)(const Item&)) {
  Json array = Json::array();
  for (const Item& item : items) array.push(convert(item));
  return array;
}

}  // namespace

Json calibration_json(const Calibration& calibration, const std::string& out) {
  Json measured = Json::object();
  for (const Node& line : calibration.card.children) measured.set(line.key, line.text);
  Json ours = Json::object();
  for (const SecondOpinion& opinion : calibration.second_opinions)
    ours.set(name_of(opinion.format), opinion.speed);
  const KernelFit fit = calibration.kernels.value_or(KernelFit{});
  Json overheads = Json::object();
  for (const Overhead kind : fit.overheads)
    overheads.set(name_of(kind), fit.gpu.kernels.overhead[kind] / kMicrosecond);

  return Json::object({{"profile", out},
                       {"gpu", calibration.cluster.gpu.name},
                       {"cluster", calibration.cluster.reference},
                       {"files", calibration.files},
                       {"measured", measured},
                       {"library", name_of(calibration.library)},
                       {"kernels", json_of_each(fit.families, family_json)},
                       {"overheads_us", overheads},
                       {"speed_over_cublaslt", ours},
                       {"timed_shapes", calibration.timed_shapes},
                       {"cards", json_of_each(calibration.cards, card_json)},
                       {"links", json_of_each(calibration.links, fitted_link_json)},
                       {"stack", calibration.stack ? stack_fit_json(*calibration.stack) : Json()},
                       {"notes", calibration.notes},
                       {"warnings", calibration.warnings}});
}

Json draft_json(const ClusterDraft& draft, const std::string& out) {
  return Json::object({{"cluster", out},
                       {"extends", draft.base},
                       {"findings", draft.findings},
                       {"assumptions", draft.assumptions}});
}

Json shapes_json(const JobShapes& shapes, const std::string& out) {
  return Json::object({{"shapes", out},
                       {"gemms", shapes.gemms.size()},
                       {"attention", shapes.attention.size()},
                       {"layouts", shapes.layouts}});
}

}  // namespace meshplan
