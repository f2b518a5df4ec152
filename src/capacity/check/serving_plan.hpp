// Capacity plans for serving: the keys of `plan serve`, with requirements and a lock of their own.
#pragma once

#include <string>

#include "io/serving/settings.hpp"
#include "meshplan/capacity/check.hpp"

namespace meshplan::serve {

// Whether the settings have a key that only serving has.
bool is_serving_plan(const Node& settings);

// Checks the keys of such a document, and lifts those under `layout`.
PlanFile read_plan(const std::string& path, Node document);

// With the price of this job's cluster.
ResolvedServing load_job(const Node& settings, DescriptorCache& descriptors);

// The text of a plan at `path` that pins this deployment and its load.
std::string plan_text(const std::string& path, const Node& settings, const ServingJob& job,
                      const Deployment& deployment);

// Fills `check`, and writes the lock if the options ask for that.
void check_plan(const PlanFile& plan, const Catalog& catalog, const CheckOptions& options, PlanCheck& check);

}  // namespace meshplan::serve
