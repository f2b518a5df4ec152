#include <fmt/format.h>

#include "meshplan/core/format.hpp"
#include "serve/deployment.hpp"

namespace meshplan::serve {
namespace {

std::string copies_of(const Worker& worker, int copies) {
  std::string text = worker.tp > 1 || worker.attention_dp == 1 ? fmt::format("tp {}", worker.tp) : "";
  for (const auto& [name, degree] :
       {std::pair{"attention dp", worker.attention_dp}, {"ep", worker.ep}, {"pp", worker.pp}}) {
    if (degree > 1) text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, degree);
  }
  if (copies == 1) return text;
  return text.find(',') == std::string::npos ? fmt::format("{} × {}", copies, text)
                                             : fmt::format("{} × ({})", copies, text);
}

}  // namespace

std::string describe(const Replica& replica, int replicas) {
  if (!replica.is_disaggregated()) return copies_of(replica.decode, replicas);
  const std::string pools =
      fmt::format("prefill {} + decode {}", copies_of(replica.prefill, replica.prefill_workers),
                  copies_of(replica.decode, replica.decode_workers));
  return replicas == 1 ? pools : fmt::format("{} × [{}]", replicas, pools);
}

std::vector<std::string> misses_of(const ServingJob& job, const Deployment& deployment) {
  if (deployment.overloaded)
    return {fmt::format("takes at most {:.3g} of the {:g} requests a second, so its queue grows without end",
                        deployment.most_requests_per_s, deployment.load.rate)};
  const Targets& targets = job.targets;
  std::vector<std::string> misses;
  const auto add = [&](const char* name, const Latency& latency, const std::optional<Seconds>& target) {
    if (!target || latency.judged <= *target) return;
    misses.push_back(fmt::format("has a {} {} of {} against {}",
                                 targets.percentile > 0 ? fmt::format("p{:g}", targets.percentile) : "mean",
                                 name, format_time(latency.judged), format_time(*target)));
  };
  add("TTFT", deployment.ttft, targets.ttft);
  add("TPOT", deployment.tpot, targets.tpot);
  return misses;
}

}  // namespace meshplan::serve
