#include "launch/serving/export.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/serving/settings.hpp"
#include "meshplan/core/arithmetic.hpp"
#include "meshplan/core/format.hpp"
#include "meshplan/input/text.hpp"

namespace meshplan::serve {
namespace {

enum class Role : std::uint8_t { kBoth, kPrefill, kDecode };

struct Server {
  const ServingJob& job;
  Worker worker;
  Role role;
  double fraction;

  [[nodiscard]] int nodes() const { return ceil_div(worker.gpus(), job.cluster.gpus_per_node); }
  [[nodiscard]] bool caches_fp8() const { return job.kv_precision == Precision::kFp8; }
  [[nodiscard]] bool drafts_itself() const { return job.model.mtp_layers > 0; }
};

class Lines {
 public:
  explicit Lines(std::string first) : lines_{std::move(first)} {}

  template <class... Values>
  void add_if(bool wanted, fmt::format_string<Values...> text, Values&&... values) {
    if (wanted) lines_.push_back(fmt::format(text, std::forward<Values>(values)...));
  }
  template <class... Values>
  void add(fmt::format_string<Values...> text, Values&&... values) {
    add_if(true, text, std::forward<Values>(values)...);
  }
  [[nodiscard]] std::string joined(std::string_view between) const {
    return fmt::format("{}\n", fmt::join(lines_, between));
  }

 private:
  std::vector<std::string> lines_;
};

constexpr std::string_view kContinued = " \\\n  ";

std::string vllm_command(const Server& server) {
  const auto& [job, worker, role, fraction] = server;
  Lines words(R"(exec vllm serve "$MODEL" --port "$PORT")");
  words.add("--tensor-parallel-size {}", worker.tp);
  words.add_if(worker.pp > 1, "--pipeline-parallel-size {}", worker.pp);
  words.add_if(worker.attention_dp > 1, "--data-parallel-size {}", worker.attention_dp);
  words.add_if(worker.ep > 1, "--enable-expert-parallel");
  words.add("--max-num-seqs {} --max-num-batched-tokens {}", worker.max_batch, worker.max_tokens);
  words.add("--max-model-len {}", job.max_len);
  words.add("--gpu-memory-utilization {:g}", fraction);
  words.add_if(job.precision == Checkpoint::kFp16, "--dtype float16");
  words.add_if(server.caches_fp8(), "--kv-cache-dtype fp8");
  words.add_if(job.draft_tokens > 0, R"(--speculative-config "{{{}, \"num_speculative_tokens\": {}}}")",
               server.drafts_itself() ? R"(\"method\": \"mtp\")"
                                      : R"(\"method\": \"eagle3\", \"model\": \"$DRAFT_MODEL\")",
               job.draft_tokens);
  words.add_if(role != Role::kBoth,
               R"(--kv-transfer-config '{{"kv_connector": "NixlConnector", "kv_role": "kv_{}"}}')",
               role == Role::kPrefill ? "producer" : "consumer");
  words.add_if(server.nodes() > 1,
               R"(--nnodes {} --node-rank "$NODE_RANK" --master-addr "$MASTER_ADDR" "${{follower[@]}}")",
               server.nodes());
  words.add(R"("$@")");
  return (server.nodes() > 1 ? "follower=()\n((NODE_RANK == 0)) || follower=(--headless)\n" : "") +
         words.joined(kContinued);
}

// Its limits are for all attention ranks together, and it counts the model's own token among the drafts.
std::string sglang_command(const Server& server) {
  const auto& [job, worker, role, fraction] = server;
  Lines words(R"(exec python -m sglang.launch_server --model-path "$MODEL" --port "$PORT")");
  words.add("--tp-size {}", worker.stage_gpus());
  words.add_if(worker.pp > 1, "--pp-size {}", worker.pp);
  words.add_if(worker.attention_dp > 1, "--attn-dp-size {}", worker.attention_dp);
  words.add_if(worker.ep > 1, "--ep-size {}", worker.ep);
  words.add_if(worker.attention_dp > 1 && worker.ep == worker.stage_gpus() && server.nodes() > 1,
               "--moe-a2a-backend deepep");
  words.add("--max-running-requests {} --chunked-prefill-size {}",
            std::int64_t{worker.max_batch} * worker.attention_dp,
            std::int64_t{worker.max_tokens} * worker.attention_dp);
  words.add("--context-length {}", job.max_len + 1);  // a request must stay below it
  words.add("--mem-fraction-static {:g}", fraction);
  words.add_if(job.precision == Checkpoint::kFp16, "--dtype float16");
  words.add_if(server.caches_fp8(), "--kv-cache-dtype fp8_e4m3");
  words.add_if(job.draft_tokens > 0, "--speculative-algorithm {}",
               server.drafts_itself() ? "EAGLE" : R"(EAGLE3 --speculative-draft-model-path "$DRAFT_MODEL")");
  words.add_if(job.draft_tokens > 0,
               "--speculative-num-steps {} --speculative-eagle-topk 1 --speculative-num-draft-tokens {}",
               job.draft_tokens, job.draft_tokens + 1);
  words.add_if(role != Role::kBoth, "--disaggregation-mode {}",
               role == Role::kPrefill ? "prefill" : "decode");
  words.add_if(server.nodes() > 1,
               R"(--nnodes {} --node-rank "$NODE_RANK" --dist-init-addr "$MASTER_ADDR:29500")",
               server.nodes());
  words.add(R"("$@")");
  return words.joined(kContinued);
}

std::string trtllm_command(const Server& server) {
  const auto& [job, worker, role, fraction] = server;
  Lines options("options=$(mktemp --suffix=.yaml)\ncat > \"$options\" <<END_OF_OPTIONS");
  options.add("enable_attention_dp: {}", worker.attention_dp > 1);
  options.add("enable_chunked_prefill: {}", job.max_len > worker.max_tokens);
  options.add("kv_cache_config: {{dtype: {}, free_gpu_memory_fraction: {:g}}}",
              server.caches_fp8() ? "fp8" : "auto", fraction);
  options.add_if(role != Role::kPrefill, "cuda_graph_config: {{enable_padding: true, max_batch_size: {}}}",
                 std::min(worker.max_batch, 1024));
  options.add_if(job.draft_tokens > 0 && server.drafts_itself(),
                 "speculative_config: {{decoding_type: MTP, num_nextn_predict_layers: {}}}",
                 job.draft_tokens);
  options.add_if(
      job.draft_tokens > 0 && !server.drafts_itself(),
      R"(speculative_config: {{decoding_type: Eagle, max_draft_len: {}, speculative_model_dir: "$DRAFT_MODEL"}})",
      job.draft_tokens);
  options.add_if(role != Role::kBoth, "cache_transceiver_config: {{backend: DEFAULT}}");
  options.add_if(role == Role::kPrefill, "disable_overlap_scheduler: true");
  options.add("END_OF_OPTIONS");
  Lines words(fmt::format(R"(exec {}trtllm-serve "$MODEL" --port "$PORT")",
                          server.nodes() > 1 ? "trtllm-llmapi-launch " : ""));
  words.add("--tp_size {}", worker.stage_gpus());
  words.add_if(worker.pp > 1, "--pp_size {}", worker.pp);
  words.add_if(job.model.has_experts(), "--ep_size {}", worker.ep);
  words.add("--max_batch_size {} --max_num_tokens {}", worker.max_batch, worker.max_tokens);
  words.add("--max_seq_len {}", job.max_len);
  words.add(R"(--extra_llm_api_options "$options" "$@")");
  return options.joined("\n") + words.joined(kContinued);
}

std::vector<std::string> caveats_of(const ServingJob& job, const Deployment& deployment) {
  const Replica& replica = deployment.replica;
  std::vector<std::string> caveats = deployment.warnings;
  if (job.precision > Checkpoint::kFp16)
    caveats.push_back(fmt::format("MODEL must be a checkpoint in {}; the engine reads the format from it.",
                                  name_of(job.precision)));
  if (deployment.replicas > 1)
    caveats.push_back(fmt::format("Start {} such replicas, each on its own GPUs, behind a load balancer.",
                                  deployment.replicas));
  if (replica.is_disaggregated()) {
    caveats.push_back(
        fmt::format("A replica is {} with ROLE=prefill and {} with ROLE=decode, behind the engine's own "
                    "proxy for separate pools.",
                    replica.prefill_workers, replica.decode_workers));
  }
  if (std::max(replica.decode.gpus(), replica.prefill.gpus()) > job.cluster.gpus_per_node) {
    caveats.emplace_back(
        job.engine.framework == "trtllm"
            ? "Start a worker that spans nodes under srun --mpi=pmix, with one task for each GPU."
            : "Start a worker that spans nodes once on each, with NODE_RANK and MASTER_ADDR set.");
  }
  return caveats;
}

}  // namespace

ExportedScript export_script(const ServingJob& job, const Deployment& deployment) {
  constexpr std::array kCommands{vllm_command, sglang_command, trtllm_command};
  const auto server = std::ranges::find(kServers, job.engine.framework);
  if (server == kServers.end())
    throw InputError(
        fmt::format("the engine {} has no exporter; {} have", job.engine.name, fmt::join(kServers, ", ")));
  const auto command = kCommands.at(static_cast<std::size_t>(server - kServers.begin()));
  const Replica& replica = deployment.replica;

  ExportedScript script{.caveats = caveats_of(job, deployment)};
  Lines text("#!/usr/bin/env bash");
  text.add("# {}", printable(fmt::format("{} on {} x {} with {}, as planned by meshplan.", job.model.name,
                                         deployment.gpus(), job.cluster.gpu.name, job.engine.name)));
  text.add("# Predicted: {} output tokens/s, TTFT {}, TPOT {}, a KV cache of {} tokens.",
           format_integer(std::llround(deployment.output_tokens_per_s)), format_time(deployment.ttft.mean),
           format_time(deployment.tpot.mean), format_integer(deployment.memory.kv_tokens));
  for (const std::string& caveat : script.caveats) text.add("# Note: {}", printable(caveat));
  text.add(
      "set -euo pipefail\n: \"${{MODEL:?set it to the folder or the Hugging Face name of the checkpoint}}\" "
      "\"${{PORT:=8000}}\"");
  text.add_if(job.draft_tokens > 0 && job.model.mtp_layers == 0,
              ": \"${{DRAFT_MODEL:?set it to an EAGLE-3 draft model}}\"");
  script.text = text.joined("\n") + "\n";
  if (replica.is_disaggregated()) {
    script.text += "if [[ ${ROLE:?set it to prefill or decode} == prefill ]]; then\n" +
                   command({job, replica.prefill, Role::kPrefill, deployment.prefill_memory.fraction}) +
                   "fi\n\n";
  }
  script.text += command({job, replica.decode, replica.is_disaggregated() ? Role::kDecode : Role::kBoth,
                          deployment.memory.fraction});
  return script;
}

}  // namespace meshplan::serve
