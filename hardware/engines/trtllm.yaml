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
  kernel_time: 1.5 us
  pass_traffic: 1
  gemm_slowdown: 1
  expert_slowdown: 1
  attention_slowdown: 1
  all_reduce_latency: 0.8
  launch_time: 40 us
  step_overhead: 500 us
  sequence_overhead: 5 us
  request_latency: 10 ms
