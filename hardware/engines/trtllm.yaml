title: TensorRT-LLM
aliases: [tensorrt-llm, trt-llm]
source: github.com/NVIDIA/TensorRT-LLM (docs/source/features)
framework: trtllm

scheduler:
  prefill: whole                 # a prompt that no step can hold is chunked, which an export turns on
  output_reserve: 1              # GUARANTEED_NO_EVICT
  slices_spread_experts: true
  slices_attention_ranks: false  # enable_attention_dp copies attention to every GPU

memory:                          # the sizes are taken to be vLLM's
  budget: free
  runtime: 0.25 GiB
  communicators: 1.85 GiB
  graphs: 1 GiB
  logit_size: 4 B

limits:
  - {max_batch: 2048, max_tokens: 8192, memory_fraction: 0.9}

constants:                       # fitted by `./dev refit`, which also writes `validated`; src/serve/engine.hpp explains them
  kernel_time: 0.932 us
  pass_traffic: 1.23
  gemm_slowdown: 1.03
  expert_slowdown: 0.927
  attention_slowdown: 1.1
  all_reduce_latency: 0.576
  launch_time: 47.4 us
  step_overhead: 289 us
  sequence_overhead: 8.79 us
  request_latency: 99.7 ms

validated:
  errors: {tpot: 0.17, ttft: 0.74, throughput: 0.22}
  disaggregated_errors: {tpot: 0.16, ttft: 0.96, throughput: 0.37}
  traits:
    - TP across nodes
    - ampere GPUs
    - attention DP
    - attention layers
    - blackwell GPUs
    - experts across nodes
    - experts layers
    - hopper GPUs
    - latent_attention layers
    - mlp layers
    - separate pools
    - weight-only quantisation
