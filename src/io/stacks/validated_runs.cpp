#include "meshplan/layout/validated_runs.hpp"

#include <limits>

#include "layout/features.hpp"
#include "meshplan/input/node.hpp"

namespace meshplan {
namespace {

std::uint64_t read_features(const Node& list) {
  std::vector<std::string_view> names;
  for (const Feature& feature : features()) names.emplace_back(feature.name);
  std::uint64_t mask = 0;
  for (const Node& name : list.as_list()) mask |= std::uint64_t{1} << name.as_one_of(names);
  return mask;
}

}  // namespace

std::vector<ValidatedRuns> read_validated_runs(const Node& list) {
  constexpr int kAny = std::numeric_limits<int>::max();
  std::vector<ValidatedRuns> sets;
  for (const Node& entry : list.as_list()) {
    Fields fields(entry);
    ValidatedRuns& runs = sets.emplace_back();
    runs.set = fields.required("set").as_text();
    if (const Node* error = fields.optional("error")) runs.error = error->as_fraction();
    const Node* had = fields.optional("had");
    runs.features = had != nullptr ? read_features(*had) : ordinary_features();
    if (const Node* experts = fields.optional("experts")) runs.experts = experts->as_bool();
    for (const Node& gpu : fields.required("gpu").as_list()) runs.gpus.push_back(gpu.as_text());
    for (const Node& name : fields.required("precision").as_list())
      runs.precisions.push_back(name.as<Precision>());
    runs.most_gpus = fields.required("gpus").as_int(1, kAny);
    runs.longest_sequence = fields.required("seq_len").as_int(1, kAny);
    fields.finish();
  }
  return sets;
}

}  // namespace meshplan
