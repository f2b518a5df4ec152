name: torchtitan
title: torchtitan (FSDP2, compiled)
aliases: [titan]
source: https://github.com/pytorch/torchtitan (config/validation.py, training_engine.py, distributed/, models/common/decoder.py)
framework: torchtitan
release: 0.4.0

defaults:
  grad_precision: fp32
  optimizer_precision: fp32
  attention: flash
  loss: fused
  dropout: 0
  compile: true
  sharding: zero3
  sequence_parallel: true
  dp_overlap: true
  cp_comm: allgather

rules:
  degrees: [tp, pp, vpp, cp, ep]
  # Its zero-bubble and DualPipe schedules have two chunks a rank, so they are not the ones modelled here.
  schedule: [gpipe, 1f1b, interleaved]
  sharding: [none, zero2, zero3]  # zero2 is FSDP that does not reshard after the forward pass
  recompute: [none, selective, full]
  offload: [none, optimizer]
  cp_comm: [allgather, a2a]
  precision: [bf16, fp32, tf32, fp8, mxfp8]  # fp8 was last in 0.3, which such a plan is exported for
  switches: [sequence_parallel, tp_overlap, dp_overlap, cuda_graphs]
  allows: [hybrid_sharding, short_pipeline, uneven_ffn, unaligned_fp8]
  stage_split: any  # through module_fqns_per_model_part
  combinations:
    - {when: tp_overlap, needs: sequence_parallel}
    - {when: pp, excludes: [tied_embeddings, mtp]}
    - {when: schedule 1f1b, excludes: short_pipeline}
    - {when: ep, excludes: cuda_graphs, because: the dispatcher waits for the host}
    - {when: offload optimizer, excludes: [cuda_graphs, optimizer_precision bf16], because: the host takes the step}
    - {when: [experts, architecture volta/ampere], excludes: cuda_graphs, because: grouped GEMMs wait for the host}
    - {when: dispatcher deepep, needs: ep}
    - {when: dispatcher deepep, excludes: [precision fp8, precision mxfp8]}
    - {when: sharding none, excludes: [cp, ep, offload optimizer]}
    - {when: [cp, cp_comm allgather], needs: whole_attention_blocks, because: FlexAttention is split by blocks}
    - {excludes: ep_below_tp, because: TP ranks hold different experts}
    - {when: [cp, cp_comm a2a], excludes: attention_sinks, because: the sinks are not split with the heads}

# Without torch.compile every operator is a kernel, and under TP each goes through DTensor's dispatch in Python.
uncompiled:
  fused_activation: false
  pass_traffic: 2.8       # as on fsdp-eager
  tp_launch_time: 260 us  # measured, as are the host's other times
  routing_traffic: 7      # assumed: the permutation also gathers, scales and scatters in FP32

runtime:
  selective: matmuls
  fused_activation: true
  recompute_stops_early: true
  weighs_expert_outputs: true
  casts_weights: true
  keeps_gathered_inputs: true
  pipeline_keeps_gathered: true
  offloads_parameters: true
  tp_overlap_buffers: 2
  # From the host's time for each further layer in tests/data/measured/timed.csv. Only the sum of these two shows there.
  launch_time: 40 us
  hook_time: 345 us
  cached_reduce_buffers: 2.33
  pass_traffic: 1.01
  cast_traffic: 3.1
  ring_traffic: 2.35
  tp_contention: 0.517

# How far each set of measured runs reaches; written by `./dev refit`.
validated:
  - {set: fsdp, gpus: 64, seq_len: 262144, gpu: [h100-96gb, h200-sxm], precision: [bf16, fp8],
     had: [tp, tp_overlap, cp_comm allgather, sharding zero3]}
  - {set: one-gpu, gpus: 1, seq_len: 32768, gpu: [h100-sxm, h200-sxm], precision: [bf16],
     had: []}
  - {set: fsdp-other, gpus: 96, seq_len: 8192, gpu: [h100-sxm, h100-96gb], precision: [bf16],
     had: [sharding zero3, hybrid sharding]}
