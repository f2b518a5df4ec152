name: nanotron
title: Hugging Face nanotron
source: https://github.com/huggingface/nanotron

defaults:
  grad_precision: fp32
  optimizer_precision: fp32
  attention: flash2
  loss: plain
  dropout: 0
  sharding: zero1
  sequence_parallel: true

rules:
  degrees: [tp, pp, cp, ep]
  schedule: [gpipe, 1f1b]
  sharding: [none, zero1]
  recompute: [none, full]
  offload: [none]
  dispatcher: [alltoall]
  cp_comm: [ring]
  precision: [bf16, fp16, fp32, tf32]
  switches: [sequence_parallel, dp_overlap]
  allows: [short_pipeline]
  stage_split: any
  combinations:
    - {when: dp_overlap, needs: sharding none}  # its ZeRO-1 reduces after the backward pass

runtime:
  fused_projections: true
  async_tp_gradients: true
  keeps_gathered_inputs: true
  zero1_all_reduces: true
  extra_per_parameter: 1.56 B
  launch_time: 127 us
  pass_traffic: 3.55
  extra_per_activation: 0.405 B
  plain_logit_size: 13.7 B

# How far each set the error that four runs in five stay within, and how far the set reaches.
validated:
  - {set: sweeps, error: 5.5%, gpus: 8, seq_len: 4096,
     gpu: [h100-sxm], precision: [bf16]}
