name: hf-trainer
title: Hugging Face Transformers' Trainer
source: https://github.com/huggingface/transformers
builds_mtp_layers: false

defaults:
  grad_precision: fp32
  optimizer_precision: fp32
  attention: unfused
  loss: plain
  dropout: 0.1
  sharding: none
  dp_overlap: true

rules:
  degrees: []
  recompute: [none, full]
  offload: [none, optimizer]
  dispatcher: [alltoall]
  precision: [bf16, fp16, fp32, tf32]
  switches: [dp_overlap]
  allows: [hybrid_sharding]
  combinations:
    - {when: offload optimizer, excludes: sharding none}

runtime:
  fused_projections: true
  fp32_passes: true
  casts_weights: true
  step_overhead: 31.3 ms
  pass_traffic: 4.55
  score_traffic: 4.36

# Each set of measured runs: the error that four runs in five stay within, and how far the set reaches.
validated:
  - {set: bede, error: 6.5%, gpus: 1, seq_len: 1024,
     gpu: [v100-sxm, a100-sxm-80gb, h100-pcie, gh200], precision: [fp32, fp16, tf32]}
