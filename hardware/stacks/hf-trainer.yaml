name: hf-trainer
title: Hugging Face Transformers' Trainer, with PEFT
aliases: [huggingface, transformers]
source: https://github.com/huggingface/transformers (trainer.py, training_args.py); huggingface/peft; huggingface/accelerate
framework: trl
builds_mtp_layers: false

defaults:
  grad_precision: fp32
  optimizer_precision: fp32
  attention: flash  # SDPA
  loss: plain
  dropout: 0
  sharding: none
  dp_overlap: true

rules:
  degrees: []
  sharding: [none, zero2, zero3]  # DDP, and FSDP without and with resharding
  recompute: [none, full]
  offload: [none, optimizer, parameters]
  dispatcher: [alltoall]
  precision: [bf16, fp16, fp32, tf32]
  switches: [dp_overlap]
  allows: [hybrid_sharding]
  combinations:
    - {when: offload optimizer, excludes: sharding none}
    - {when: offload parameters, needs: sharding zero3}

runtime:
  transformers_modules: true
  casts_weights: true
  recompute_stops_early: true
  weighs_expert_outputs: true
  offloads_parameters: true
  dispatch_sync: 0 us   # the experts' grouped GEMM reads its token counts on the GPU
  routing_launches: 20  # counted in integrations/moe.py
  launch_time: 16.8 us
  step_overhead: 32.1 ms
  pass_traffic: 1.34
  score_traffic: 1.33
  loss_traffic: 42.9 B
  allocator_slack: 0.079
  memory_error: 0.083

# How far each set of measured runs reaches; written by `./dev refit`.
validated:
  - {set: bede, gpus: 1, seq_len: 1024, gpu: [v100-sxm, a100-sxm-80gb, h100-pcie, gh200], precision: [fp32, fp16, tf32],
     had: []}
  - {set: fsdp-other, gpus: 4, seq_len: 1024, gpu: [a100-sxm-40gb], precision: [fp16],
     had: []}
  - {set: full-hf, gpus: 2, seq_len: 4096, gpu: [a100-sxm-80gb], precision: [bf16],
     had: [sharding zero3]}
  - {set: lora-hf, gpus: 1, seq_len: 8192, gpu: [a100-sxm-80gb], precision: [bf16],
     had: [lora]}
  - {set: lora-hf, experts: true, gpus: 2, seq_len: 4096, gpu: [a100-sxm-80gb], precision: [bf16],
     had: [sharding zero3, lora]}
  - {set: qlora-hf, gpus: 1, seq_len: 8192, gpu: [a100-sxm-80gb], precision: [bf16, fp16],
     had: [lora]}
  - {set: qlora-hf, experts: true, gpus: 1, seq_len: 4096, gpu: [a100-sxm-80gb], precision: [bf16],
     had: [lora]}
  - {set: one-gpu-hf, gpus: 1, seq_len: 32768, gpu: [h100-sxm, h200-sxm], precision: [bf16],
     had: [lora, optimizer adam-8bit, optimizer sgd]}
