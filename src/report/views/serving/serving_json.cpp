#include "report/views/plans/settings_json.hpp"
#include "report/views/serving/serving_view.hpp"

namespace meshplan::serve {
namespace {

Json percentiles_json(const Latency& latency) {
  return Json::object({{"p50", latency.p50 / kMillisecond},
                       {"p90", latency.p90 / kMillisecond},
                       {"p99", latency.p99 / kMillisecond}});
}

Json worker_memory_json(const WorkerMemory& memory) {
  return Json::object({{"capacity_gib", memory.capacity / kGiB},
                       {"weights_gib", memory.weights / kGiB},
                       {"activations_gib", memory.activations / kGiB},
                       {"runtime_gib", memory.runtime / kGiB},
                       {"kv_gib", memory.kv_cache / kGiB},
                       {"memory_fraction", memory.fraction}});
}

Json step_json(const StepParts& step) {
  Json json = Json::object();
  for (const StepPart part : all_of<StepPart>()) json.set(name_of(part), step[part] / kMillisecond);
  return json;
}

Json deployments_json(const ServingJob& job, const std::vector<Deployment>& deployments) {
  Json list = Json::array();
  for (const Deployment& deployment : deployments) list.push(deployment_json(job, deployment));
  return list;
}

}  // namespace

Json job_json(const ServingJob& job) {
  const Node settings = to_settings(job);
  return settings_json(settings, job_keys()).merge(settings_json(settings, load_keys()));
}

Json deployment_json(const ServingJob& job, const Deployment& deployment) {
  const Spending& time = deployment.time;
  const Band& band = deployment.band;
  const std::optional<double> cost = cost_per_million_tokens(job, deployment);
  Json memory = worker_memory_json(deployment.memory);
  if (deployment.replica.is_disaggregated())
    memory.set("prefill", worker_memory_json(deployment.prefill_memory));
  return Json::object(
      {{"gpus", deployment.gpus()},
       {"layout", settings_json(to_settings(deployment.replica, deployment.replicas), layout_keys())},
       {"concurrency",
        deployment.load.concurrency > 0 ? Json(deployment.load.concurrency) : Json(deployment.concurrency)},
       {"ttft_ms", deployment.ttft.mean / kMillisecond},
       {"tpot_ms", deployment.tpot.mean / kMillisecond},
       {"ttft_percentiles_ms", percentiles_json(deployment.ttft)},
       {"tpot_percentiles_ms", percentiles_json(deployment.tpot)},
       {"requests_per_s", deployment.requests_per_s},
       {"output_tokens_per_s", deployment.output_tokens_per_s},
       {"output_tokens_per_s_per_gpu", deployment.per_gpu()},
       {"output_tokens_per_s_per_user", kSecond / std::max(deployment.tpot.mean, kMicrosecond)},
       {"cost_per_million_tokens", cost ? Json(*cost) : Json()},
       {"kv_tokens", deployment.memory.kv_tokens},
       {"overloaded", deployment.overloaded},
       {"limit", name_of(deployment.limit)},
       {"memory", memory},
       {"time", Json::object({{"decode_step_ms", step_json(time.decode_step)},
                              {"prefill_step_ms", step_json(time.prefill_step)},
                              {"decode_share", time.decode_share},
                              {"prefill_share", time.prefill_share},
                              {"batch", time.batch},
                              {"kv_transfer_ms", time.transfer / kMillisecond},
                              {"preemptions_per_request", time.preemptions}})},
       {"error_band", Json::object({{"relative", band.errors.tpot},
                                    {"ttft", band.errors.ttft},
                                    {"throughput", band.errors.throughput},
                                    {"set", band.set},
                                    {"unvalidated", band.unvalidated}})},
       {"warnings", deployment.warnings}});
}

Json serving_json(const ServingAnswer& answer) {
  const auto& [job, defaulted, notes, calibrated] = answer.resolved;
  const SearchResult& result = answer.result;
  Json remedies = Json::array();
  for (const auto& [flags, caveat, deployment] : result.remedies)
    remedies.push(Json::object(
        {{"flags", flags}, {"caveat", caveat}, {"deployment", deployment_json(job, deployment)}}));
  return Json::object(
      {{"job", job_json(job)},
       {"plans", deployments_json(job, result.plans)},
       {"frontier", deployments_json(job, result.frontier)},
       {"recommended", result.recommended ? deployment_json(job, *result.recommended) : Json()},
       {"closest", result.closest ? deployment_json(job, *result.closest) : Json()},
       {"why_none", result.recommended ? Json() : Json(why_no_deployment(answer))},
       {"remedies", remedies},
       {"defaulted", defaulted},
       {"notes", notes},
       {"calibrated", calibrated}});
}

ReportTable deployment_data(const std::vector<std::pair<const ServingJob*, const Deployment*>>& rows) {
  std::vector<std::string> settings{"model",        "cluster",   "engine",    "precision",
                                    "kv_precision", "input_len", "output_len"};
  for (const SettingKey& key : layout_keys()) settings.emplace_back(key.key);
  const std::vector<std::string> figures{"gpus",
                                         "concurrency",
                                         "ttft_ms",
                                         "tpot_ms",
                                         "output_tokens_per_s",
                                         "output_tokens_per_s_per_gpu",
                                         "kv_tokens",
                                         "cost_per_million_tokens"};
  ReportTable table;
  for (const auto* group : {&std::as_const(settings), &figures}) {
    for (const std::string& key : *group) table.columns.push_back({key});
  }
  for (const auto& [job, deployment] : rows) {
    Node values = to_settings(*job);
    if (deployment != nullptr)
      values = with_defaults(values, to_settings(deployment->replica, deployment->replicas));
    std::vector<Cell>& cells = table.rows.emplace_back();
    for (const std::string& key : settings)
      cells.emplace_back(values.find(key) != nullptr ? values.find(key)->text : "");
    if (deployment == nullptr) {
      if (job->gpus > 0) cells.emplace_back("", job->gpus);
      continue;
    }
    const Json json = deployment_json(*job, *deployment);
    for (const std::string& key : figures)
      cells.push_back(json[key].is_null() ? Cell() : Cell("", json[key].number()));
  }
  return table;
}

}  // namespace meshplan::serve
