name: megatron
title: Megatron Core with Transformer Engine
aliases: [megatron-lm, megatron-core, nemo]
source: https://github.com/NVIDIA/Megatron-LM (training/arguments.py, core/transformer/transformer_config.py)
framework: megatron
release: 0.21.0

defaults:
  grad_precision: fp32
  optimizer_precision: fp32
  attention: flash
  loss: fused
  dropout: 0
  fp8_param_gather: true
  sharding: zero1
  sequence_parallel: true
  tp_overlap: true
  dp_overlap: true

rules:
  schedule: [1f1b, interleaved]
  offload: [none, optimizer, activations]
  allows: [hybrid_sharding, shard_group_inside_cp, partial_recompute, short_pipeline, replicated_kv_heads]
  stage_split: any  # through --pipeline-model-parallel-layout
  combinations:
    - {when: [experts, tp], needs: sequence_parallel}
    - {when: tp_overlap, needs: sequence_parallel}
    - {when: etp, excludes: expert_biases}
    - {when: dispatcher deepep, needs: [ep, etp]}
    - {when: ep_overlap, needs: ep}
    - {when: [ep_overlap, pp], needs: vpp}
    - {when: ep_overlap, excludes: [recompute moe, precision fp32, precision tf32]}
    - {when: [ep_overlap, recompute full], excludes: [dropout, several_mtp_layers]}
    - {when: [ep_overlap, release 0.19.2], excludes: [recompute full, several_mtp_layers]}
    - {when: partial_recompute, needs: recompute full}
    - {when: [experts, cuda_graphs], excludes: recompute full}
    - {excludes: optimizer adam-8bit/adam-8bit-paged/adafactor}
    - {when: optimizer muon, excludes: [offload optimizer, half_moments, sharding zero2, sharding zero3]}
    - {when: lora, excludes: weights nf4/int4}
    - {when: half_moments, excludes: sharding none}
    - {when: offload optimizer, excludes: sharding none}
    - {when: offload activations, excludes: [pp, recompute selective, recompute moe, recompute full, cuda_graphs]}
    - {when: cp, excludes: unfused_attention}
    - {when: cp_comm ring, excludes: sliding_window}
    - {when: tp, excludes: compressed_attention}
    - {when: [cp, attention_sinks], needs: cp_comm a2a}
    - {when: pp, excludes: [sharding zero2, sharding zero3], because: the mesh of its FSDP has no pipeline axis}
    - {when: [ep_overlap, cuda_graphs], excludes: [sharding zero2, sharding zero3]}
    - {when: tp_overlap, excludes: [precision fp8-block, precision nvfp4],
       because: Transformer Engine's overlap buffers do not take that recipe}
    - {when: precision fp8-block, excludes: architecture ada, because: Transformer Engine's block scaling needs Hopper}
    - {when: precision mxfp8, excludes: architecture blackwell-rtx,
       because: Transformer Engine refuses it on compute capability 12}
    - {when: mla, ignores: tp_overlap}  # the first of its linear layers that has no buffer switches it off for all
    - {when: mtp, excludes: learned_positions}
    - {when: grad_precision bf16, excludes: [precision fp32, precision tf32]}
    - {when: grad_precision fp16, needs: precision fp16}
    - {when: attention flash/flash2, excludes: [precision fp32, precision tf32, architecture volta],
       because: Transformer Engine's fused attention needs 16 bits and Ampere or later}
    - {when: attention flash2, excludes: attention_sinks}
    # An offloaded optimizer gathers FP8 weights with delayed scaling only, which cannot recompute these.
    - {when: [offload optimizer, fp8_param_gather], excludes: [precision fp8-block, precision mxfp8],
       because: plan with fp8_param_gather false}
    - {when: [offload optimizer, fp8_param_gather, precision fp8, experts], excludes: recompute selective}
    - {when: [offload optimizer, fp8_param_gather, precision fp8, ep_overlap], excludes: recompute full}
    # DeepEP (buffer.hpp). Where NVLink joins nodes, the export uses HybridEP instead.
    - {when: dispatcher deepep, needs: node_link nvlink}
    - {when: dispatcher deepep, excludes: [precision fp16, precision fp32, precision tf32],
       because: DeepEP combines tokens in BF16 only}
    - {when: [dispatcher deepep, nvlink_across_nodes false], needs: expert_ranks 2/4/8/16/24/32/48/64/96/128/144/160}
    - {when: [dispatcher deepep, nvlink_across_nodes false, experts_cross_network], needs: expert_ranks_per_domain 8}
    - {when: [dispatcher deepep, experts_cross_network], excludes: [architecture ampere, network efa/roce],
       because: between nodes DeepEP needs Hopper or later and InfiniBand}

runtime:
  vocab_multiple: 128
  selective: modules
  fused_projections: true
  fused_activation: true
  fused_accumulation: true
  grouped_linear: true
  async_tp_gradients: true
  tp_overlap_buffers: 10
  fused_logit_size: 2 B  # Transformer Engine overwrites the logits with their gradient
  plain_logit_size: 8 B  # assumed: 16-bit logits and gradient around one FP32 copy
  gather_traffic: 4 B    # assumed: its FSDP gathers into the buffers that GEMMs read
  pass_traffic: 1.18
  collective_slowdown: 0.913
  allocator_slack: 0.0488
  memory_error: 0.077

# How far each set of measured runs reaches; written by `./dev refit`.
validated:
  - {set: dense-blackwell, gpus: 512, seq_len: 8192, gpu: [gb200, b200, gb300], precision: [fp8, mxfp8, nvfp4, bf16],
     had: [tp, tp_overlap, pp, vpp, cp_comm ring, sharding zero1]}
  - {set: dense-hopper, gpus: 2048, seq_len: 8192, gpu: [h100-sxm], precision: [fp8, bf16],
     had: [tp, tp_overlap, pp, vpp, cp_comm ring, sharding zero1]}
  - {set: moe, experts: true, gpus: 2048, seq_len: 65536, gpu: [h100-sxm, b200, gb200], precision: [fp8, mxfp8, bf16],
     had: [tp, tp_overlap, pp, vpp, ep, etp, ep_overlap, deepep, cp_comm ring, sharding zero1, sharding zero3]}
  - {set: one-node-b200, gpus: 8, seq_len: 131072, gpu: [simumax-b200], precision: [bf16],
     had: [tp, pp, cp_comm a2a, sharding zero1]}
  - {set: one-node-b200, experts: true, gpus: 8, seq_len: 4096, gpu: [simumax-b200], precision: [bf16],
     had: [pp, ep, sharding zero1]}
  - {set: bridge-cards, gpus: 16, seq_len: 4096, gpu: [h100-sxm], precision: [bf16],
     had: [sharding zero1]}
  - {set: bridge-cards, experts: true, gpus: 1024, seq_len: 4096, gpu: [h100-sxm, gb200], precision: [bf16, mxfp8],
     had: [tp, pp, vpp, ep, ep_overlap, deepep, sharding zero1, unbalanced routing]}
  - {set: mlperf, gpus: 11616, seq_len: 8192, gpu: [h100-sxm, gb200], precision: [fp8],
     had: [tp, tp_overlap, pp, vpp, cp_comm ring, sharding zero1]}
  - {set: moe-bridge, experts: true, gpus: 256, seq_len: 4096, gpu: [gb300, gb200, b300], precision: [mxfp8, bf16],
     had: [pp, vpp, ep, ep_overlap, deepep, sharding zero1, fused_experts]}
  - {set: lora-mlperf, gpus: 1024, seq_len: 8192, gpu: [h100-sxm, b200, gb200], precision: [fp8],
     had: [tp, tp_overlap, cp_comm ring, sharding zero1, lora]}
  - {set: lora-nemo, gpus: 8, seq_len: 4096, gpu: [gb300, gb200, h100-sxm], precision: [fp8, bf16],
     had: [tp, tp_overlap, pp, vpp, sharding zero1, lora, packing]}
  - {set: lora-nemo, experts: true, gpus: 8, seq_len: 2048, gpu: [h100-sxm], precision: [bf16],
     had: [tp, ep, deepep, unbalanced routing, lora, packing]}
  - {set: full-nemo, gpus: 32, seq_len: 4096, gpu: [gb300, gb200, h100-sxm], precision: [fp8, bf16],
     had: [tp, tp_overlap, pp, vpp, sharding zero1, packing]}
  - {set: hybrid, experts: true, gpus: 64, seq_len: 8192, gpu: [gb300, b300, gb200, b200, h100-sxm], precision: [mxfp8, nvfp4, bf16],
     had: [tp, tp_overlap, ep, deepep, cp_comm ring, sharding zero1, sharding zero3, unbalanced routing, palette]}
  - {set: hybrid, gpus: 8, seq_len: 2048, gpu: [h100-sxm], precision: [bf16],
     had: [sharding zero1, palette, packing]}
  - {set: muon, experts: true, gpus: 256, seq_len: 4096, gpu: [gb300], precision: [mxfp8],
     had: [pp, vpp, ep, deepep, sharding zero1, optimizer muon]}
  - {set: offload, gpus: 64, seq_len: 8192, gpu: [gb300, gb200], precision: [fp8],
     had: [sharding zero3, offload activations]}
  - {set: vision, gpus: 16, seq_len: 4096, gpu: [gb200], precision: [bf16],
     had: [tp, sharding zero1, palette, images]}
  - {set: vision, experts: true, gpus: 16, seq_len: 4096, gpu: [gb200, h100-sxm], precision: [mxfp8, bf16],
     had: [pp, ep, deepep, sharding zero1, unbalanced routing, palette, images]}
