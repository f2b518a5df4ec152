// Between the engine's types and those of the headers that version 1 installed. Those know seven kinds of
// block, no frozen parameter, and bytes with the stack's fitted factors already applied.
#pragma once

#include "cost/overheads.hpp"
#include "meshplan/cost/block_cost.hpp"
#include "meshplan/workload/operations.hpp"

namespace meshplan::compat {

// Both throw InputError for a model with other kinds of layer.
ops::BlockKind kind_of(const Model& model, Block block);
std::vector<Block> blocks_of(const Model& model, const ops::BlockRow& row);  // one for each kind of the row

Parameters released(const Job& job, const ops::Parameters& parameters);
ops::Parameters current(const Parameters& parameters);

Operation released(const Job& job, const ops::Operation& operation);
ops::Operation current(const Operation& operation);

BlockCost released(const Job& job, const cost::LoadedBlock& block);
cost::LoadedBlock current(const BlockCost& block);

}  // namespace meshplan::compat
