// Digests of what plans are made from, so that a check can say which input changed.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "meshplan/capacity/baseline.hpp"

namespace meshplan {

// Reads each descriptor once, however many plans name it.
class Fingerprinter {
 public:
  explicit Fingerprinter(const Catalog& catalog) : catalog_(&catalog) {}

  PlanInputs inputs_of(const Node& settings, const Job& job, const RunAssumptions& assumptions);

  std::uint64_t descriptor_digest(DescriptorKind kind, const std::string& reference);
  [[nodiscard]] std::uint64_t digest_of(const Node& value, bool follow_references) const;

 private:
  const Catalog* catalog_;
  std::map<std::pair<DescriptorKind, std::string>, std::uint64_t> known_;
};

}  // namespace meshplan
