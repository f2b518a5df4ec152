# What `./dev refit` fits to the measured runs, and what is believed before it looks.
# A spread is a logarithm: 0.5 allows a factor of about 1.6. A constant listed under a stack is that stack's own;
# one under `common` serves every other stack.

tables: [runs.csv, runs-more.csv, verdicts.csv, runs-tuning.csv, runs-hybrid.csv]

# A source is a repository or a paper. These are cited in several ways.
sources:
  nanotron: [Rapid-LLM]
  mlperf: [mlcommons]
  meshplan: [measured for this project]

# Sets from a framework that no stack describes. They say how time changes with the layout, and not what it is.
ratios_only: [hybrid-zero]

# The ordinary error of a run of each set, which weights it: how far repeats, releases or hosts move it.
noise: {one-gpu: 1.5%, one-node-b200: 2%, dense-hopper: 2%, dense-blackwell: 2%, a100-papers: 2%, fsdp: 2.5%,
        mlperf: 2%, one-gpu-hf: 2%, one-gpu-deepspeed: 2%, full-hf: 8%, lora-hf: 8%, qlora-hf: 8%,
        host-bound: 6%, moe: 4%, moe-bridge: 4%, other: 3.5%}

common:
  launch_time: [140 us, 0.3]
  cast_launches: [0.5, 0.7]
  expert_launches: [0.1, 0.7]
  routing_launches: [4, 0.5]
  dispatch_sync: [500 us, 0.8]
  step_overhead: [10 ms, 0.7]
  idle_boost: [0.12, 0.7]
  routing_spread: [1, 0.5]
  ring_growth: [0.03, 1]
  gpu_spread: [0.01, 0.5]
  score_traffic: [1.5, 0.4]
  cast_traffic: [1.2, 0.4]
  routing_traffic: [2, 0.5]
  loss_traffic: [50 B, 0.3]
  requantise_traffic: [50 B, 1]
  gather_traffic: [14 B, 0.3]
  collective_slowdown: [1.1, 0.15]
  collective_wait: [20 us, 0.7]
  tp_contention: [0.2, 0.5]
  ep_contention: [0.35, 0.4]
  pp_contention: [0.3, 0.5]
  dp_contention: [0.35, 0.12]
  shard_contention: [0.25, 0.4]
  allocator_slack: [0.04, 0.5]

stacks:
  megatron:
    pass_traffic: [1, 0.3]
    collective_slowdown: [1.1, 0.15]
    allocator_slack: [0.04, 0.5]
  megatron-2021:
    launch_time: [140 us, 0.5]
    pass_traffic: [1.8, 0.4]
    collective_slowdown: [1.1, 0.2]
    network_slowdown: [1.2, 0.3]
    pp_contention: [0.8, 0.4]
    pp_jitter: [0.015, 0.8]
  torchtitan:
    pass_traffic: [1, 0.3]
    cast_traffic: [1.5, 0.4]
    ring_traffic: [2, 0.7]
    tp_contention: [0.3, 0.4]
    cached_reduce_buffers: [2, 0.5]
  fsdp-eager:
    attention_slowdown: [1.2, 0.3]
    pass_traffic: [2, 0.5]
    gather_traffic: [20 B, 0.7]
  nanotron:
    launch_time: [140 us, 0.5]
    pass_traffic: [2, 0.5]
    plain_logit_size: [12 B, 0.3]
  aleph-alpha:
    pass_traffic: [2, 0.5]
    collective_slowdown: [1.1, 0.2]
    pp_contention: [0.8, 0.5]
    pp_jitter: [0.015, 0.8]
    plain_logit_size: [20 B, 0.4]
    extra_per_activation: [1 B, 1.5]
  hf-trainer:
    shared_with: [deepspeed]  # which runs the same models
    launch_time: [25 us, 0.3]
    step_overhead: [15 ms, 0.7]
    pass_traffic: [1.2, 0.2]
    score_traffic: [1.2, 0.2]
    loss_traffic: [40 B, 0.2]
    allocator_slack: [0.045, 0.5]
  deepspeed:
    hook_time: [500 us, 0.7]

# A card with few runs shares the constant of the sibling that its kernels are derived from.
gpus:
  - {gpus: [h100-sxm, h200-sxm, gh200, h100-pcie], training_rate: [1, 0.05]}
  - {gpus: [h100-96gb], training_rate: [1, 0.1]}
  - {gpus: [a100-sxm-80gb, a100-sxm-40gb, v100-sxm], training_rate: [1, 0.07]}
  - {gpus: [b200, b300], training_rate: [0.9, 0.1]}
  - {gpus: [simumax-b200], training_rate: [1, 0.05]}
  - {gpus: [gb200], training_rate: [0.9, 0.1]}
  - {gpus: [gb300], training_rate: [0.9, 0.1]}
  - {gpus: [gb200, b200, b300], fp4_training_rate: [1, 0.15]}
  - {gpus: [gb300], fp4_training_rate: [1, 0.15]}

# Links whose timings of single collectives leave these open.
links:
  efa: {posting: [10 us, 1], ring_efficiency: [0.85, 0.2]}
