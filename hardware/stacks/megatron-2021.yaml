name: megatron-2021
title: Megatron-LM of 2021 and 2022
source: Narayanan et al. 2021 (arXiv:2104.04473); Korthikanti et al. 2022 (arXiv:2205.05198)

defaults:
  grad_precision: bf16  # 16 bits, as under --fp16
  optimizer_precision: fp32
  attention: unfused
  loss: plain
  dropout: 0.1
  sharding: none

rules:
  degrees: [tp, pp, vpp]
  schedule: [1f1b, interleaved]
  sharding: [none, zero1]
  recompute: [none, selective, full]
  offload: [none]
  dispatcher: [alltoall]
  precision: [bf16, fp16, fp32, tf32]
  switches: [sequence_parallel, dp_overlap]
  allows: [partial_recompute, short_pipeline]
  stage_split: even
  combinations:
    - {when: partial_recompute, needs: recompute full}
    - {when: dp_overlap, excludes: [pp, sharding zero1]}  # only through PyTorch's own DDP

runtime:
  vocab_multiple: 128
  fused_projections: true
  fused_activation: true
  async_tp_gradients: true
  scatters_sends: true
  plain_logit_size: 8 B  # assumed: 16-bit logits and gradient around one FP32 copy
  launch_time: 60.9 us
  pass_traffic: 1.67
  network_slowdown: 1.65
  pp_contention: 0.644
  collective_slowdown: 0.953
  pp_jitter: 0.00845

# How far each set of measured runs reaches; written by `./dev refit`.
validated:
  - {set: a100-papers, gpus: 3072, seq_len: 2048, gpu: [a100-sxm-80gb], precision: [fp16],
     had: [tp, pp, vpp]}
  - {set: sweeps, gpus: 256, seq_len: 2048, gpu: [a100-sxm-80gb], precision: [fp16],
     had: [tp, tp across nodes, pp]}
  - {set: host-bound, gpus: 8, seq_len: 1024, gpu: [a100-sxm-40gb], precision: [fp16],
     had: [tp, pp]}
