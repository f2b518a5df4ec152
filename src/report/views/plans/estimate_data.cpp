#include "meshplan/layout/settings.hpp"
#include "sections.hpp"

namespace meshplan {
namespace {

struct Datum {
  std::string key;
  Cell cell;
};

void add_settings(std::vector<Datum>& data, const Node& settings, const std::vector<SettingKey>& keys) {
  for (const SettingKey& key : keys) {
    if (key.key == "nodes" || key.key == "batch_tokens") continue;
    const Node* value = settings.find(key.key);
    data.push_back({std::string(key.key), value != nullptr ? value->text : ""});
  }
}

std::vector<Datum> data_of(const Job& job, const Estimate& estimate) {
  std::vector<Datum> data;
  const auto add = [&](const std::string& key, double value) { data.push_back({key, Cell("", value)}); };
  const MemoryEstimate& memory = estimate.memory;

  add_settings(data, to_settings(estimate.layout), layout_keys());
  add("step_time_s", estimate.step_time.value());
  add("tokens_per_s_per_gpu", estimate.tokens_per_s_per_gpu);
  add("mfu", estimate.mfu);
  add("error_band", estimate.band.relative);
  add("peak_allocated_gib", memory.peak_allocated / kGiB);
  add("peak_reserved_gib", memory.peak_reserved / kGiB);
  add("headroom_gib", memory.headroom() / kGiB);
  add("capacity_gib", memory.capacity / kGiB);
  data.push_back({"verdict", std::string(name_of(memory.verdict))});
  for (const Part part : all_of<Part>()) {
    add("time_" + std::string(name_of(part)) + "_s", estimate.time[part].value());
  }
  const StageMemory fullest = memory.stages.empty()
                                  ? StageMemory{}
                                  : memory.stages.at(static_cast<std::size_t>(memory.fullest_stage));
  for (const MemoryPart part : all_of<MemoryPart>()) {
    add(std::string(name_of(part)) + "_gib", fullest.parts[part] / kGiB);
  }
  add_settings(data, to_settings(job), job_keys());
  // Later columns follow those of version 1, which some scripts count.
  constexpr std::string_view kFirstJobKeys[] = {"model",
                                                "gpus",
                                                "cluster",
                                                "nic_gbps",
                                                "stack",
                                                "calibration",
                                                "seq_len",
                                                "global_batch",
                                                "precision",
                                                "grad_precision",
                                                "optimizer_precision",
                                                "attention",
                                                "loss",
                                                "dropout",
                                                "fp8_param_gather",
                                                "expert_imbalance",
                                                "forward_only",
                                                "memory_margin"};
  std::ranges::stable_partition(data, [&](const Datum& datum) {
    const bool is_job_key = std::ranges::count(job_keys(), datum.key, &SettingKey::key) > 0;
    return is_job_key ? std::ranges::count(kFirstJobKeys, datum.key) > 0 : datum.key != "offload_layers";
  });
  return data;
}

}  // namespace

ReportTable estimate_data_columns() {
  ReportTable table;
  for (Datum& datum : data_of({}, {})) table.columns.push_back({std::move(datum.key)});
  return table;
}

std::vector<Cell> estimate_data_row(const Job& job, const Estimate& estimate) {
  std::vector<Cell> row;
  for (Datum& datum : data_of(job, estimate)) row.push_back(std::move(datum.cell));
  return row;
}

}  // namespace meshplan
