title: vLLM
source: vLLM 0.35.0, and the start-up logs of 0.19 on H100 in github.com/llm-d-incubation/llm-d-planner
framework: vllm

scheduler:                       # v1/core/sched/scheduler.py
  prefill: chunked
  output_reserve: 0              # a request is admitted once its prompt fits
  slices_spread_experts: false   # --enable-expert-parallel is all or nothing
  slices_attention_ranks: true

memory:                          # v1/worker/gpu_worker.py; the sizes are from the logs
  budget: total
  runtime: 0.25 GiB
  communicators: 1.85 GiB
  graphs: 1 GiB
  logit_size: 14 B

limits:                          # engine/arg_utils.py; a later line overrides an earlier one
  # 0.35 can also size the cache from what is free after capture. An export names the fraction, which rules that out.
  - {max_batch: 256, max_tokens: 2048, memory_fraction: 0.92, budgets_graphs: true}
  - {from_memory: 70 GiB, max_batch: 1024, max_tokens: 8192}
  - {from_memory: 160 GiB, max_tokens: 16384}
  - {from_memory: 160 GiB, before: "0.20", max_tokens: 8192}
  - {architecture: ampere, max_batch: 256, max_tokens: 2048}
  - {before: "0.20", memory_fraction: 0.9, budgets_graphs: false}

constants:                       # fitted by `./dev refit`, which also writes `validated`; src/serve/engine.hpp explains them
  kernel_time: 1.79 us
  pass_traffic: 1.32
  gemm_slowdown: 1.36
  expert_slowdown: 0.84
  attention_slowdown: 0.974
  all_reduce_latency: 0.8
  launch_time: 49.1 us
  step_overhead: 395 us
  sequence_overhead: 5.68 us
  request_latency: 27.6 ms

validated:
  errors: {tpot: 0.13, ttft: 0.52, throughput: 0.28}
  traits:
    - ampere GPUs
    - attention layers
    - blackwell GPUs
    - experts layers
    - hopper GPUs
    - latent_attention layers
    - mlp layers
