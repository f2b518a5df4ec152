#include "meshplan/layout/validated_runs.hpp"

#include <limits>

#include "meshplan/input/node.hpp"

namespace meshplan {

std::vector<ValidatedRuns> read_validated_runs(const Node& list) {
  constexpr int kAny = std::numeric_limits<int>::max();
  std::vector<ValidatedRuns> sets;
  for (const Node& entry : list.as_list()) {
    Fields fields(entry);
    ValidatedRuns& runs = sets.emplace_back();
    runs.set = fields.required("set").as_text();
    runs.error = fields.required("error").as_fraction();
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
