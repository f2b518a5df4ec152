#include "convert.hpp"

#include <algorithm>

#include "cost/footprint.hpp"
#include "meshplan/core/error.hpp"

namespace meshplan::compat {
namespace {

void require_plain_layers(const Model& model) {
  if (!model.palette.empty())
    throw InputError(model.name + " has kinds of layer that `Block` cannot name; use the api");
}

// The fields that the two kinds of block cost have in common.
template <class To, class From>
To with_common_fields(const From& from) {
  To to;
  to.forward = from.forward;
  to.backward = from.backward;
  to.weight_gradient = from.weight_gradient;
  to.host_forward = from.host_forward;
  to.host_backward = from.host_backward;
  to.hidden_ep = from.hidden_ep;
  to.kept = from.kept;
  to.kept_for_weight_gradient = from.kept_for_weight_gradient;
  to.workspace = from.workspace;
  to.kept_logits = from.kept_logits;
  to.workspace_logits = from.workspace_logits;
  to.placeholders = from.placeholders;
  to.gathered = from.gathered;
  to.reducing = from.reducing;
  to.offloaded = from.offloaded;
  return to;
}

decltype(Operation::work) released_work(const Job& job, const ops::Work& work) {
  if (const auto* m = std::get_if<ops::Matmul>(&work))
    return Product{m->gemm,     m->accumulates, static_cast<Split>(m->split),
                   m->gathered, m->summed,      m->sliceable};
  if (const auto* a = std::get_if<ops::FusedAttention>(&work))
    return FusedAttention{a->local, a->remote, a->remote_steps, a->ring_message};
  if (const auto* e = std::get_if<ops::Exchange>(&work))
    return Exchange{e->op, e->group, e->size, e->part, e->in_forward, e->in_backward};
  if (const auto* e = std::get_if<ops::ExpertExchange>(&work))
    return ExpertExchange{e->tokens, e->token_size, e->waits_for_counts};
  const auto* loss = std::get_if<ops::CrossEntropy>(&work);
  if (loss == nullptr && !std::holds_alternative<ops::MemoryPass>(work))
    throw InputError("this job has work that `Operation` cannot describe; use the api");
  const ops::MemoryPass pass =
      loss != nullptr ? cost::loss_pass(job, *loss) : std::get<ops::MemoryPass>(work);
  const double factor = cost::traffic_factor(job.stack.runtime, pass.kind);
  return MemoryPass{pass.moved * factor, pass.moved_backward * factor, pass.kernels};
}

ops::Work current_work(const decltype(Operation::work)& work) {
  if (const auto* p = std::get_if<Product>(&work))
    return ops::Matmul{p->forward,  p->accumulates, static_cast<ops::Split>(p->split),
                       p->gathered, p->summed,      p->sliceable};
  if (const auto* a = std::get_if<FusedAttention>(&work))
    return ops::FusedAttention{a->local, a->remote, a->remote_steps, a->ring_message};
  if (const auto* e = std::get_if<Exchange>(&work))
    return ops::Exchange{e->op, e->group, e->size, e->part, e->in_forward, e->in_backward};
  if (const auto* e = std::get_if<ExpertExchange>(&work))
    return ops::ExpertExchange{e->tokens, e->token_size, e->waits_for_counts};
  const auto& pass = std::get<MemoryPass>(work);
  return ops::MemoryPass{pass.forward, pass.backward, ops::MemoryPass::Class::kCopy, pass.kernels};
}

}  // namespace

ops::BlockKind kind_of(const Model& model, Block block) {
  require_plain_layers(model);
  if (block == Block::kEmbedding) return {ops::Place::kEmbedding};
  if (block == Block::kHead) return {ops::Place::kHead};
  const Block layer = block == Block::kMtp ? block_of_layer(model, model.layers - 1) : block;
  return {block == Block::kMtp ? ops::Place::kPrediction : ops::Place::kLayer,
          ops::plain_layer(model, layer == Block::kMoe || layer == Block::kMoeWindowed,
                           layer == Block::kDenseWindowed || layer == Block::kMoeWindowed)};
}

std::vector<Block> blocks_of(const Model& model, const ops::BlockRow& row) {
  require_plain_layers(model);
  std::vector<Block> blocks(row.size(), Block::kMtp);
  blocks.front() = Block::kEmbedding;
  blocks.back() = Block::kHead;
  for (int layer = 0; layer < model.layers; ++layer)
    blocks[row.kind_of_layer(layer)] = block_of_layer(model, layer);
  return blocks;
}

Parameters released(const Job& job, const ops::Parameters& parameters) {
  return {parameters.dense(), parameters.expert(), is_quantised(job.precision) ? parameters.matrices() : 0};
}

// No formula asks which of the quantised parameters are the experts'.
ops::Parameters current(const Parameters& parameters) {
  const double dense_matrices = std::min(parameters.quantised, parameters.dense);
  const double expert_matrices = std::min(parameters.quantised - dense_matrices, parameters.expert);
  ops::Parameters groups;
  ops::Weights{dense_matrices, parameters.dense - dense_matrices}.add_to(groups);
  ops::Weights{expert_matrices, parameters.expert - expert_matrices, /*expert=*/true}.add_to(groups);
  return groups;
}

Operation released(const Job& job, const ops::Operation& operation) {
  ops::Parameters parameters;
  operation.weights.add_to(parameters);
  return {.name = operation.name,
          .work = released_work(job, operation.work),
          .kept = cost::kept_by(job, operation),
          .scratch = cost::scratch_of(job, operation),
          .parameters = released(job, parameters),
          .launches = cost::launches_of(job.stack.runtime, operation.launches),
          .role = static_cast<Role>(operation.role),
          .in_expert_block = operation.in_expert_block,
          .routed = operation.routed,
          .logits = operation.logits,
          .tied = operation.weights.tied};
}

// Only what pricing and recompute read.
ops::Operation current(const Operation& operation) {
  return {.work = current_work(operation.work),
          .kept = {operation.kept},
          .role = static_cast<ops::Role>(operation.role),
          .in_expert_block = operation.in_expert_block,
          .logits = operation.logits};
}

BlockCost released(const Job& job, const cost::LoadedBlock& block) {
  auto cost = with_common_fields<BlockCost>(block);
  cost.parameters = released(job, block.parameters);
  cost.tied_parameters = block.tied.total();
  return cost;
}

cost::LoadedBlock current(const BlockCost& block) {
  auto cost = with_common_fields<cost::LoadedBlock>(block);
  cost.parameters = current(block.parameters);
  cost.tied.add(ops::ParameterGroup{}, block.tied_parameters);
  return cost;
}

}  // namespace meshplan::compat
