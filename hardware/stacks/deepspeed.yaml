name: deepspeed
title: DeepSpeed
source: https://github.com/deepspeedai/DeepSpeed (runtime/engine.py, runtime/pipe/, runtime/zero/config.py)
framework: deepspeed
release: 0.20.3

defaults:
  grad_precision: bf16
  optimizer_precision: fp32
  attention: flash2
  loss: plain
  dropout: 0
  sharding: zero1
  dp_overlap: true
  cp_comm: a2a

rules:
  degrees: [tp, pp, cp, ep]
  schedule: [1f1b]
  recompute: [none, full]
  offload: [none, optimizer]
  dispatcher: [alltoall]
  cp_comm: [a2a]  # Ulysses
  precision: [bf16, fp16, fp32, tf32]
  switches: [dp_overlap]
  allows: [short_pipeline, replicated_cp_kv_heads, uneven_ffn]
  stage_split: balanced
  combinations:
    - {when: pp, excludes: [sharding zero2, sharding zero3, cp]}
    - {when: [ep, tp], excludes: [pp, cp, offload optimizer]}
    - {when: [ep, sharding zero3], excludes: [tp, cp]}
    - {when: offload optimizer, excludes: sharding none}
    - {when: [sharding none, precision bf16], excludes: grad_precision fp32}
    - {when: pp, ignores: dp_overlap}  # a pipeline reduces after its last backward pass

runtime:
  recompute_stops_early: true
  zero1_all_reduces: true
  zero2_all_reduces: true
  bucket_elements: 500000000
