title: SGLang
source: SGLang 1.0.1
framework: sglang

scheduler:                       # srt/managers/scheduler.py
  prefill: alone
  output_reserve: 0.3            # it starts at 0.7, falls to 0.098, and is reset when requests are taken back
  slices_spread_experts: true
  slices_attention_ranks: true

memory:                          # srt/mem_cache/kv_cache_configurator.py; the sizes are taken to be vLLM's
  budget: static
  runtime: 0.25 GiB
  communicators: 1.5 GiB
  graphs: 1 GiB
  logit_size: 4 B

limits:                          # srt/arg_groups/memory_hook.py: it reserves 512 + 1.5 x max_tokens MiB and its graphs
  - {max_batch: 2048, max_tokens: 2048, least_reserve: 4 GiB}
  - {from_memory: 20 GiB, max_tokens: 4096, least_reserve: 7 GiB}
  - {from_memory: 60 GiB, max_tokens: 8192, least_reserve: 14 GiB}
  - {from_memory: 160 GiB, max_tokens: 16384, least_reserve: 26 GiB}

constants:                       # fitted by `./dev refit`, which also writes `validated`; src/serve/engine.hpp explains them
  kernel_time: 0.741 us
  pass_traffic: 0.985
  gemm_slowdown: 0.94
  expert_slowdown: 0.791
  attention_slowdown: 0.959
  all_reduce_latency: 1.91
  launch_time: 84.6 us
  step_overhead: 346 us
  sequence_overhead: 6.58 us
  request_latency: 7.7 ms

validated:
  errors: {tpot: 0.21, ttft: 0.29, throughput: 0.19}
  disaggregated_errors: {tpot: 0.30, ttft: 0.89, throughput: 0.11}
  traits:
    - ampere GPUs
    - attention DP
    - attention layers
    - blackwell GPUs
    - experts layers
    - hopper GPUs
    - latent_attention layers
    - mlp layers
    - separate pools
