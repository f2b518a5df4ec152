#include "meshplan/report/job_view.hpp"
#include "meshplan/report/size_view.hpp"
#include "meshplan/report/training_view.hpp"

namespace meshplan {
namespace {

Json number_or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json point_json(const SizePoint* point) {
  if (point == nullptr) return {};
  const TrainingRun& run = point->run;
  const bool has_tokens = run.tokens > 0;
  return Json::object({{"gpus", point->gpus},
                       {"global_batch", point->global_batch},
                       {"layout", layout_json(point->estimate.layout)},
                       {"step_time_s", point->estimate.step_time / kSecond},
                       {"mfu", point->estimate.mfu},
                       {"verdict", name_of(point->estimate.memory.verdict)},
                       {"goodput", run.goodput.useful},
                       {"tokens_per_s", run.tokens_per_s},
                       {"efficiency", point->efficiency},
                       {"days", has_tokens ? Json(run.days()) : Json()},
                       {"gpu_hours", has_tokens ? Json(run.gpu_hours) : Json()},
                       {"cost", has_tokens ? number_or_null(run.cost) : Json()},
                       {"error_band", point->estimate.band.relative},
                       {"slow_days", has_tokens ? Json(point->slow_run.days()) : Json()},
                       {"slow_cost", has_tokens ? number_or_null(point->slow_run.cost) : Json()}});
}

Json cluster_json(const ClusterSizing& cluster, const SizeGoal& goal) {
  const Sizing& sizing = cluster.sizing;
  Json curve = Json::array();
  for (const SizePoint& point : sizing.curve) curve.push(point_json(&point));
  return Json::object({{"cluster", cluster.resolved.job.cluster.reference},
                       {"precision", name_of(cluster.resolved.job.precision)},
                       {"price", number_or_null(cluster.assumptions.price)},
                       {"step_gpus", sizing.step},
                       {"counts_tried", sizing.tried},
                       {"fewest_that_fit", point_json(sizing.at(sizing.fewest_that_fit))},
                       {"fewest_for_days", point_json(sizing.at(sizing.fewest_for_days))},
                       {"fastest_in_budget", point_json(sizing.at(sizing.fastest_in_budget))},
                       {"fastest", point_json(sizing.at(sizing.fastest))},
                       {"cheapest", point_json(sizing.at(sizing.cheapest))},
                       {"cheapest_for_goal", point_json(sizing.cheapest_for(goal))},
                       {"stops_paying", point_json(sizing.at(sizing.stops_paying))},
                       {"curve", curve}});
}

Json choice_json(const std::optional<SizeChoice>& choice) {
  if (!choice) return {};
  const SizePoint& point = *choice->point;
  Json json = estimate_json(choice->job(), point.estimate);
  if (point.run.tokens > 0) {
    json.set("training", training_json(point.run, choice->cluster->assumptions)
                             .set("slow_days", point.slow_run.days())
                             .set("slow_cost", number_or_null(point.slow_run.cost)));
  }
  return json;
}

}  // namespace

Json size_json(const std::vector<ClusterSizing>& clusters, const SizeOptions& options) {
  const double tokens = clusters.front().assumptions.tokens;
  Json list = Json::array();
  for (const ClusterSizing& cluster : clusters) list.push(cluster_json(cluster, options.goal));
  return Json::object({{"goal", Json::object({{"tokens", tokens > 0 ? Json(tokens) : Json()},
                                              {"days", number_or_null(options.goal.days)},
                                              {"budget", number_or_null(options.goal.budget)},
                                              {"max_gpus", options.max_gpus}})},
                       {"answer", choice_json(best_choice(clusters, options.goal))},
                       {"cheapest", choice_json(cheapest_choice(clusters, options.goal))},
                       {"clusters", list}});
}

}  // namespace meshplan
