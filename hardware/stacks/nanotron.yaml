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
  keeps_half_gradients: true
  launch_time: 129 us
  pass_traffic: 4.45
  plain_logit_size: 13.7 B
  memory_error: 0.053

# How far each set of measured runs reaches; written by `./dev refit`.
validated:
  - {set: sweeps, gpus: 8, seq_len: 4096, gpu: [h100-sxm], precision: [bf16],
     had: [tp, pp, sharding zero1]}
  - {set: nanotron, gpus: 128, seq_len: 4096, gpu: [h100-sxm], precision: [bf16],
     had: [tp, tp across nodes, sharding zero1]}
