#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <set>

#include "meshplan/capacity/baseline.hpp"
#include "meshplan/capacity/plan_file.hpp"
#include "meshplan/input/files.hpp"
#include "meshplan/input/text.hpp"
#include "plan_keys.hpp"

namespace meshplan {
namespace {

namespace fs = std::filesystem;

enum class FileKind : std::uint8_t { kPlan, kDescriptor, kOther };

bool has_any_key(const Node& document, const std::vector<std::string_view>& keys) {
  return std::ranges::any_of(keys, [&](std::string_view key) { return document.find(key) != nullptr; });
}

// The key of a job or a layout, or a slip of the finger from one.
bool resembles_plan_key(const Node& value) {
  const std::string key = folded_key(value.key);
  if (key == "name" || key == "version") return false;
  return std::ranges::count(plan_keys(), key) > 0 ||
         (key.size() > 3 && !did_you_mean(key, plan_keys()).empty());
}

// Doubt goes to "plan": a plan taken for something else would silently stop being checked.
FileKind kind_of(const Node& document) {
  if (document.kind == Node::Kind::kNull || document.find("require") != nullptr) return FileKind::kPlan;
  if (document.kind != Node::Kind::kMap) return FileKind::kOther;
  if (document.children.size() > 10 * plan_keys().size()) return FileKind::kOther;
  const bool sized = has_any_key(document, {"gpus", "nodes"});
  const bool describes =
      has_any_key(document, {"extends", "layers", "hidden", "model_type", "tiers", "gpus_per_node", "sms",
                             "bandwidth", "defaults", "rules", "runtime", "gpu"});
  const bool names_a_model = std::ranges::any_of(document.children, [](const Node& value) {
    return value.kind != Node::Kind::kMap && !did_you_mean(value.key, {"model"}).empty();
  });
  if (names_a_model) return FileKind::kPlan;
  if (describes && !sized) return FileKind::kDescriptor;
  const auto resembling = std::ranges::count_if(document.children, resembles_plan_key);
  return sized || 2 * resembling >= std::ssize(document.children) ? FileKind::kPlan : FileKind::kOther;
}

FileKind kind_of_file(const std::string& path) {
  if (!files().is_file(path)) return FileKind::kPlan;  // a pipe can be read only once
  try {
    return kind_of(read_document(path));
  } catch (const InputError&) {
    // Checking it reports the error. JSON is mostly some other program's.
    return path.ends_with(".json") ? FileKind::kOther : FileKind::kPlan;
  }
}

// Each folder is walked once, however many links lead to it. One that cannot be read is listed, to be
// refused.
void list_documents(const fs::path& folder, std::set<fs::path>& walked, std::vector<std::string>& listed) {
  if (!walked.insert(files().canonical(folder) / "").second) return;
  std::error_code error;
  const std::vector<std::string> names = files().list(folder, error);
  if (error) listed.push_back(folder);
  for (const std::string& name : names) {
    const std::string path = folder / name;
    const std::string extension = lower_case(fs::path(name).extension().string());
    if (files().is_folder(path)) {
      list_documents(path, walked, listed);
    } else if (extension == ".yaml" || extension == ".yml" || extension == ".json") {
      listed.push_back(path.starts_with("./") ? path.substr(2) : path);
    }
  }
}

}  // namespace

FoundPlans find_plans(const std::vector<std::string>& paths) {
  FoundPlans found;
  std::set<fs::path> seen;
  std::set<fs::path> folders;
  for (const std::string& path : paths) {
    const bool walked = files().is_folder(path);
    std::vector<std::string> listed;
    if (walked) {
      list_documents(path, folders, listed);
    } else if (!path.ends_with(kLockSuffix) || !files().exists(path)) {
      listed.push_back(path);
    }
    for (std::string& file : listed) {
      if (!seen.insert(files().absolute(file).lexically_normal()).second) continue;
      const FileKind kind = kind_of_file(file);
      const bool is_plan = kind == FileKind::kPlan || (kind == FileKind::kOther && !walked);
      (is_plan ? found.plans : found.skipped).push_back(std::move(file));
    }
  }
  return found;
}

}  // namespace meshplan
