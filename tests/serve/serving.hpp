#pragma once

#include <string>

#include "io/serving/settings.hpp"
#include "meshplan/input/files.hpp"
#include "serve/search/search.hpp"

namespace meshplan::serve {

// From the keys of `plan serve`, as in "model: llama8b, tp: 2".
struct Served {
  explicit Served(const std::string& keys) {
    const Node settings = parse_yaml("{" + keys + "}", "test");
    DescriptorCache descriptors{Catalog()};
    job = serve::read_job(settings, descriptors).job;
    pins = serve::read_pins(settings);
  }

  [[nodiscard]] Worker worker() const {
    int replicas = 0;
    return pinned_replica(job, pins, replicas).decode;
  }
  [[nodiscard]] Deployment pinned() const {
    int replicas = 0;
    const Replica replica = pinned_replica(job, pins, replicas);
    return Evaluator(job, replica).at(job.load, replicas);
  }
  [[nodiscard]] SearchResult searched(int threads = 1) const {
    return search(job, {.pins = pins, .threads = threads});
  }

  ServingJob job;
  Pins pins;
};

}  // namespace meshplan::serve
