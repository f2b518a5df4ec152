// LoRA (Hu et al. 2021): every weight is frozen, and a targeted matrix W gains two small trained ones,
//
//   y = W x + scale * B A dropout(x),   A: rank x in,  B: out x rank.
//
// QLoRA (Dettmers et al. 2023) stores W in four bits, and expands it for each of its GEMMs.
#pragma once

#include <vector>

#include "meshplan/layout/job.hpp"
#include "ops/operation.hpp"

namespace meshplan::ops {

void add_adapters(const Job& job, const Layout& layout, const Lora& lora, std::vector<Operation>& operations);

}  // namespace meshplan::ops
