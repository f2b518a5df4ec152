name: deepspeed
title: DeepSpeed
source: https://github.com/deepspeedai/DeepSpeed (runtime/engine.py, runtime/pipe/, runtime/zero/config.py)
framework: deepspeed
release: 0.20.3
builds_mtp_layers: false  # its models are those of transformers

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
  offload: [none, optimizer, parameters]
  dispatcher: [alltoall]
  cp_comm: [a2a]  # Ulysses
  precision: [bf16, fp16, fp32, tf32]
  switches: [dp_overlap]
  allows: [short_pipeline, replicated_cp_kv_heads, uneven_ffn]
  stage_split: balanced
  combinations:
    - {when: pp, excludes: [sharding zero2, sharding zero3, cp]}
    - {when: tp, excludes: [experts, learned_positions], because: AutoTP cannot split those models of transformers}
    - {when: ep, excludes: [cp, pp], because: AutoEP needs a whole model and the mesh to itself}
    - {when: offload optimizer, excludes: sharding none}
    - {when: tp, excludes: cp, because: AutoTP cannot run on the mesh of sequence parallelism}
    - {when: ep, excludes: [expert_biases, transformers_type llama4_text], because: AutoEP has no such experts}
    - {when: cp, excludes: [unfused_attention, attention_sinks], because: Ulysses cannot wrap that attention}
    # Without ZeRO, gradients are summed in the format of the weights.
    - {when: [sharding none, precision bf16], needs: grad_precision bf16}
    - {when: [sharding none, precision fp16], needs: grad_precision fp16}
    - {when: [sharding none, grad_precision bf16/fp16], excludes: [precision fp32, precision tf32]}
    - {when: offload parameters, needs: sharding zero3, excludes: [ep, tp]}
    - {when: lora, excludes: [tp, pp, ep], because: PEFT adapts the whole matrices of a Transformers model}
    - {when: pp, ignores: dp_overlap}  # a pipeline reduces after its last backward pass

runtime:
  recompute_stops_early: true
  weighs_expert_outputs: true
  keeps_gathered_experts: true
  zero1_all_reduces: true
  zero2_all_reduces: true
  bucket_elements: 500000000
  flattens_gradients: true
  keeps_half_gradients: true  # its BF16 optimizer
  hook_time: 458 us
  hook_time_per_rank: 2.5 us  # it slices each parameter for every rank; measured on a CPU, with 64 and 512 fake ranks
  step_group_elements: 1000000000
  transformers_modules: true
  # As on hf-trainer, whose kernels these are.
  launch_time: 16.8 us
  routing_launches: 20
  pass_traffic: 1.34
  score_traffic: 1.33
  loss_traffic: 42.9 B
  step_overhead: 32.1 ms
  allocator_slack: 0.079

# How far each set of measured runs reaches; written by `./dev refit`.
validated:
  - {set: bloom, gpus: 384, seq_len: 2048, gpu: [a100-sxm-80gb], precision: [bf16],
     had: [tp, pp, sharding zero1]}
  - {set: deepspeed, gpus: 32, seq_len: 160000, gpu: [a100-sxm-80gb, h100-sxm], precision: [fp16, bf16],
     had: [cp_comm a2a, sharding zero3, offload optimizer]}
  - {set: full-hf, gpus: 4, seq_len: 512, gpu: [h100-sxm], precision: [bf16],
     had: [sharding zero3]}
  - {set: lora-hf, gpus: 4, seq_len: 2048, gpu: [a100-sxm-80gb], precision: [bf16],
     had: [sharding zero3, lora]}
  - {set: one-gpu-deepspeed, gpus: 1, seq_len: 2048, gpu: [h200-sxm], precision: [bf16],
     had: [offload parameters]}
