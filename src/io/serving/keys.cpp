#include "io/serving/settings.hpp"

namespace meshplan::serve {

const std::vector<SettingKey>& job_keys() {
  using enum SettingKey::Type;
  constexpr auto kCheckpoints = names_of(Checkpoint{});
  static const std::vector<SettingKey> kKeys{
      {"model", kText, "A built-in name, a YAML file, or a Hugging Face config.json or its folder"},
      {"gpus", kInteger, "Number of GPUs (default: the fewest that meet the load and the targets)"},
      {"nodes", kInteger, "Number of whole nodes, in place of the number of GPUs"},
      {"cluster", kText, "A built-in name or a YAML file (default: dgx-h100)"},
      {"nic_gbps", kNumber, "Network rate in Gb/s per GPU, in place of the cluster's own"},
      {"calibration", kText, "A profile written by 'plan calibrate'"},
      {"engine", kText, "Serving software: vllm, sglang, trtllm or a YAML file (default: vllm)"},
      {"engine_version", kText, "The release whose defaults apply (default: the current one)"},
      {"precision",
       kText,
       "Format of the weights (default: as the model was released)",
       {kCheckpoints.begin(), kCheckpoints.end()}},
      {"kv_precision",
       kText,
       "Format of the KV cache (default: 16 bits; fp8 with nvfp4)",
       {"bf16", "fp16", "fp8"}},
      {"max_len", kInteger, "The longest request that must fit (default: the longest that is sent)"},
      {"memory_fraction", kNumber, "The engine's share of GPU memory, in its own sense (default: its own)"},
      {"draft_tokens", kInteger, "Tokens that speculative decoding drafts in each step (default: 0)"},
      {"acceptance", kNumber, "The chance that a draft token is accepted, if those before it were"},
      {"price", kNumber, "Price of a GPU-hour, in any currency; with several clusters, one for each"},
  };
  return kKeys;
}

const std::vector<SettingKey>& load_keys() {
  using enum SettingKey::Type;
  static const std::vector<SettingKey> kKeys{
      {"input_len", kInteger, "Mean tokens of a prompt (default: 1024)"},
      {"output_len", kInteger, "Mean tokens of an answer (default: 256)"},
      {"length_spread", kNumber, "Lengths are uniform within this share of their means (default: 0)"},
      {"prefix_hit", kNumber, "The share of prompt tokens that are cached already (default: 0)"},
      {"concurrency", kInteger, "Clients that each send again when answered (default: as many as pay)"},
      {"rate", kNumber, "Requests a second that arrive at random, in place of clients"},
      {"requests", kInteger, "Requests in all, as a benchmark sends them (default: the steady state)"},
      {"max_ttft", kText, "Target for the time to the first token, as 2s"},
      {"max_tpot", kText, "Target for the time of each further token, as 30ms"},
      {"percentile", kNumber, "The targets hold for this percentile of requests, as 99 (default: the mean)"},
  };
  return kKeys;
}

const std::vector<SettingKey>& layout_keys() {
  using enum SettingKey::Type;
  static const std::vector<SettingKey> kKeys{
      {"tp", kInteger, "Tensor parallel degree of attention and dense layers"},
      {"pp", kInteger, "Pipeline parallel degree"},
      {"ep", kInteger, "Ways that experts are spread; they are sliced over the rest of tp * attention_dp"},
      {"attention_dp", kInteger, "Copies of attention, each with its own requests, around shared experts"},
      {"replicas", kInteger, "Independent copies: gpus / (tp * pp * attention_dp)"},
      {"max_batch", kInteger, "The most requests in a step of one attention rank"},
      {"max_tokens", kInteger, "The most tokens in such a step"},
      {"disaggregate", kSwitch, "Run prefill and decode on separate pools; true,false searches both"},
      {"prefill_workers", kInteger, "Workers in a replica's prefill pool"},
      {"prefill_tp", kInteger, "Their tp"},
      {"prefill_ep", kInteger, "Their ep"},
      {"prefill_attention_dp", kInteger, "Their attention_dp"},
      {"decode_workers", kInteger, "Workers in a replica's decode pool"},
      {"decode_tp", kInteger, "Their tp"},
      {"decode_ep", kInteger, "Their ep"},
      {"decode_attention_dp", kInteger, "Their attention_dp"},
  };
  return kKeys;
}

}  // namespace meshplan::serve
