name: fsdp-eager
title: PyTorch FSDP1, eager (as in LLM Foundry)
aliases: [llm-foundry]
source: https://github.com/mosaicml/llm-foundry (scripts/train/benchmarking)

defaults:
  grad_precision: bf16
  optimizer_precision: fp32
  attention: flash2
  loss: fused
  dropout: 0
  sharding: zero3
  dp_overlap: true

rules:
  degrees: []
  sharding: [none, zero2, zero3]
  recompute: [none, full]
  dispatcher: [alltoall]
  precision: [bf16, fp16, fp32, tf32, fp8]
  switches: [dp_overlap]
  allows: [hybrid_sharding, partial_recompute, longer_positions]  # it sizes the position table to the run
  combinations:
    - {when: offload optimizer, excludes: sharding none}

runtime:
  fused_projections: true
  recompute_stops_early: true
  casts_weights: true
  cached_reduce_buffers: 2  # assumed to be as on FSDP2
  attention_slowdown: 1.83
  pass_traffic: 3.06
  gather_traffic: 35.5 B

# How far each set of measured runs reaches; written by `./dev refit`.
validated:
  - {set: fsdp, gpus: 512, seq_len: 4096, gpu: [h100-sxm], precision: [bf16],
     had: [sharding zero2, sharding zero3]}
  - {set: fsdp-other, gpus: 256, seq_len: 8192, gpu: [a100-sxm-80gb], precision: [bf16],
     had: [sharding zero3]}
