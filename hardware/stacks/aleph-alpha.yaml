name: aleph-alpha
title: Aleph Alpha's training framework of 2023
source: Hagemann et al. 2023 (arXiv:2311.05610)

defaults:
  grad_precision: bf16
  optimizer_precision: fp32
  attention: flash2
  loss: plain
  dropout: 0
  sharding: zero1

rules:
  degrees: [tp, pp]
  schedule: [1f1b]
  sharding: [none, zero1]
  recompute: [none, full]
  offload: [none]
  dispatcher: [alltoall]
  precision: [bf16, fp16, fp32, tf32]
  switches: [sequence_parallel]
  allows: [short_pipeline, uneven_ffn]
  stage_split: non-empty

runtime:
  fused_projections: true
  fused_activation: true
  ends_count_as_layers: true  # inferred from its runs; its release of 2024 deals out a list of modules too
  keeps_gathered_inputs: true
  gathers_logits: true
  zero1_all_reduces: true
  plain_logit_size: 23.7 B
  pass_traffic: 3.29
  pp_contention: 1.22
  extra_per_activation: 4.49 B
  collective_slowdown: 1.22
  pp_jitter: 0.0209

# How far each set of measured runs reaches; written by `./dev refit`.
validated:
  - {set: sweeps, gpus: 64, seq_len: 8192, gpu: [a100-sxm-80gb], precision: [bf16],
     had: [tp, pp, sharding zero1]}
