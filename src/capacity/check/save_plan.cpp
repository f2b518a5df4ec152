#include <algorithm>
#include <filesystem>

#include "meshplan/capacity/plan_file.hpp"
#include "meshplan/capacity/training.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/layout/validity.hpp"
#include "plan_keys.hpp"

namespace meshplan {
namespace {

// False for a choice that this layout does not have, and for a value that follows from the others.
bool is_a_choice(std::string_view key, const Model& model, const Layout& layout) {
  if (key == "vpp" || key == "stage_layers") return layout.pp > 1 || layout.vpp > 1;
  if (key == "schedule") return layout.pp > 1 || layout.schedule != Schedule::kOneFOneB;
  if (key == "sequence_parallel" || key == "tp_overlap") return layout.tp > 1;
  if (key == "cp_comm") return layout.cp > 1;
  if (key == "ep" || key == "etp") return model.has_experts();
  if (key == "dispatcher" || key == "ep_overlap") return layout.ep > 1;
  if (key == "recompute_layers") return layout.recompute != Recompute::kNone;
  if (key == "offload_layers") return layout.offload_layers > 0;
  if (key == "shard_group") return layout.shard_group != layout.dp * layout.cp;
  return key != "dp";
}

Node saved_job(const std::string& path, const Node& settings, const Job& job) {
  const std::vector<std::string_view> always{"model",   "gpus",         "cluster",  "stack",
                                             "seq_len", "global_batch", "precision"};
  const std::vector<std::string_view> files{"model", "cluster", "stack", "calibration"};
  Node saved = to_settings(job);
  std::erase_if(saved.children, [&](const Node& value) {
    return std::ranges::count(always, value.key) == 0 && settings.find(value.key) == nullptr;
  });
  for (Node& value : saved.children) {
    if (std::ranges::count(files, value.key) > 0) value.text = as_seen_from(path, value.text);
    if (value.key == "memory_margin") value.text = settings.find(value.key)->text;  // it may be a percentage
  }
  return saved;
}

Node copied(const Node& settings, const std::vector<std::string_view>& keys) {
  Node copy{.kind = Node::Kind::kMap};
  for (const std::string_view key : keys) {
    const Node* value = settings.find(key);
    if (value != nullptr && value->kind != Node::Kind::kNull) copy.children.push_back(*value);
  }
  return copy;
}

}  // namespace

// A built-in name stays. A path is spelt from the plan's folder, in a way that no name is.
std::string as_seen_from(const std::string& plan_path, const std::string& reference) {
  const bool may_be_name = reference.find('/') == std::string::npos;
  if (may_be_name && !files().is_file(reference)) return reference;
  if (files().has(reference, FileSource::Type::fifo))
    throw InputError({plan_path}, "cannot name " + reference + ", a pipe that is gone once it has been read");
  const std::filesystem::path folder = files().canonical(relative_to(plan_path, "."));
  const std::filesystem::path file = files().absolute(reference);
  // Only the folder is resolved: a link to the file, as in a Hugging Face cache, is what the user named.
  return files().canonical(file.parent_path()).lexically_relative(folder) / file.filename();
}

Node pinning_settings(const Model& model, const Layout& layout) {
  Node settings = to_settings(layout);
  std::erase_if(settings.children, [&](const Node& value) { return !is_a_choice(value.key, model, layout); });
  return settings;
}

bool pins_one_layout(const Node& settings, const Model& model) {
  const LayoutPins pins = read_pins(settings);
  const auto first = [](const std::vector<int>& degrees) { return degrees.empty() ? 1 : degrees.front(); };
  Layout shape{.tp = first(pins.tp), .pp = first(pins.pp), .cp = first(pins.cp), .ep = first(pins.ep)};
  shape.shard_group = shape.dp * shape.cp;
  if (!pins.recompute.empty()) shape.recompute = pins.recompute.front();
  return std::ranges::all_of(layout_keys(), [&](const SettingKey& key) {
    const Node* value = settings.find(key.key);
    if (value == nullptr) return !is_a_choice(key.key, model, shape);
    return key.type == SettingKey::Type::kCounts || value->as_list().size() == 1;
  });
}

std::string plan_text(const std::string& path, const Node& settings, const Job& job, const Layout& layout) {
  if (path.ends_with(".json")) throw InputError({path}, "a plan is saved as YAML; name the file *.yaml");
  std::vector<std::string_view> run;
  for (const SettingKey& key : run_keys()) run.push_back(key.key);

  std::string text =
      "# A meshplan capacity plan. `plan check` tests it; `plan check --update` records its baseline.\n";
  text += "version: 1\n" + yaml_lines(copied(settings, {"name"}));
  text += yaml_lines(saved_job(path, settings, job)) + yaml_lines(copied(settings, run));
  text += "\n# The layout. Whatever is left out here is searched.\n";
  text += yaml_lines(pinning_settings(job.model, layout));
  if (!is_valid(job, layout)) text += "any_stack: true\n";

  const std::string limits = yaml_lines(copied(settings, {"tolerance", "require"}));
  return text + "\n" +
         (limits.empty()
              ? "# require:\n#   min_headroom_gib: 2  # or max_step_time_s, min_tokens_per_s_per_gpu, "
                "min_mfu, max_days, max_cost\n"
              : limits);
}

}  // namespace meshplan
