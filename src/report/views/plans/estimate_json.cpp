#include <cstdint>

#include "meshplan/report/job_view.hpp"
#include "report/views/plans/settings_json.hpp"

namespace meshplan {
namespace {

Json typed_setting(const Node& value, SettingKey::Type type) {
  if (type == SettingKey::Type::kSwitch) return value.as_bool();
  if (type == SettingKey::Type::kInteger) return static_cast<std::int64_t>(value.as_number());
  if (type == SettingKey::Type::kNumber) return value.as_number();
  return value.text;
}

Json stage_json(std::size_t index, const StageMemory& stage) {
  Json json = Json::object({{"stage", index},
                            {"layers", stage.layers},
                            {"micro_batches_in_flight", stage.micro_batches_in_flight}});
  for (const MemoryPart part : all_of<MemoryPart>()) {
    json.set(std::string(name_of(part)) + "_gib", stage.parts[part] / kGiB);
  }
  return json.set("allocated_gib", stage.allocated / kGiB)
      .set("reserved_gib", stage.reserved / kGiB)
      .set("host_gib", stage.host / kGiB);
}

Json memory_json(const MemoryEstimate& memory) {
  Json stages = Json::array();
  for (std::size_t i = 0; i < memory.stages.size(); ++i) stages.push(stage_json(i, memory.stages[i]));
  return Json::object({{"peak_allocated_gib", memory.peak_allocated / kGiB},
                       {"peak_reserved_gib", memory.peak_reserved / kGiB},
                       {"overhead_gib", memory.overhead / kGiB},
                       {"capacity_gib", memory.capacity / kGiB},
                       {"headroom_gib", memory.headroom() / kGiB},
                       {"verdict", name_of(memory.verdict)},
                       {"host_needed_gib", memory.host_needed / kGiB},
                       {"host_capacity_gib", memory.host_capacity / kGiB},
                       {"fullest_stage", memory.fullest_stage}})
      .set("stages", std::move(stages));
}

Json links_json(const std::vector<GroupLink>& links) {
  Json json = Json::array();
  for (const GroupLink& link : links) {
    json.push(Json::object({{"group", link.group},
                            {"size", link.size},
                            {"tier", link.tier},
                            {"link", link.link},
                            {"bandwidth_gb_per_s", link.bandwidth / kGBps}}));
  }
  return json;
}

}  // namespace

Json settings_json(const Node& settings, const std::vector<SettingKey>& keys) {
  Json json = Json::object();
  for (const SettingKey& key : keys) {
    if (const Node* value = settings.find(key.key)) json.set(key.key, typed_setting(*value, key.type));
  }
  return json;
}

Json job_json(const Job& job) { return settings_json(to_settings(job), job_keys()); }

Json layout_json(const Layout& layout) { return settings_json(to_settings(layout), layout_keys()); }

Json assumptions_json(const ResolvedJob& resolved) {
  return Json::object(
      {{"defaulted", resolved.defaulted}, {"notes", resolved.notes}, {"calibrated", resolved.calibrated}});
}

Json estimate_json(const Job& job, const Estimate& estimate) {
  Json time = Json::object();
  for (const Part part : all_of<Part>()) time.set(name_of(part), estimate.time[part].value());
  const ErrorBand& band = estimate.band;
  return Json::object(
      {{"job", job_json(job)},
       {"layout", layout_json(estimate.layout)},
       {"step_time_s", estimate.step_time.value()},
       {"tokens_per_s_per_gpu", estimate.tokens_per_s_per_gpu},
       {"useful_tokens_per_s_per_gpu", estimate.tokens_per_s_per_gpu * job.useful_share()},
       {"mfu", estimate.mfu},
       {"model_tflops_per_gpu", estimate.model_flops / estimate.step_time / kTflops / job.gpus},
       {"micro_batches", estimate.micro_batches},
       {"busiest_stage", estimate.busiest_stage},
       {"time", time},
       {"memory", memory_json(estimate.memory)},
       {"links", links_json(estimate.links)},
       {"error_band",
        Json::object({{"relative", band.relative}, {"set", band.set}, {"unvalidated", band.unvalidated}})},
       {"bottleneck", estimate.bottleneck},
       {"warnings", estimate.warnings}});
}

}  // namespace meshplan
