extends: a100-sxm-80gb
name: rtx-3090
aliases: ["3090", geforce-rtx-3090]
title: NVIDIA GeForce RTX 3090 24 GB
card: rtx-3090
source: NVIDIA's GA102 whitepaper as others quote it, dense rates with FP32 accumulation
sms: 82
peak:                        # a GeForce card adds in FP32, as training does, at half its advertised rate
  fp32: 35.6 TFLOP/s
  tf32: 35.6 TFLOP/s
  bf16: 71 TFLOP/s
memory: 24576 MiB            # nvidia-smi
context_memory: 700 MiB      # assumed, with no display attached
memory_bandwidth: 936 GB/s
l2_cache: 6 MiB
power: 350 W
probed_training_rate: 1      # assumed: it holds its clock
training_rate: 1             # likewise

# github.com/chsasank/device-benchmarks: 27 TFLOP/s in FP32 and copies at 831 GB/s; the RTX 3060 reaches its 16-bit peak.
kernels:
  basis: assumed from the A100, for half-rate tensor cores that are neither throttled nor starved
  backing: assumed
  reference_power: 350 W
  gemm:
    bf16: {sustained: 1.1, operand_cost: 0.02, output_cost: 0.2, spill_cost: 0.01, tile_rate: 1.02, tile_feed: 30,
           bandwidth: 0.89, fixed: 4 us, even_rate: 0.7, odd_rate: 0.5}
    fp32: {tile_rate: 0.78, even_rate: 0.7, odd_rate: 0.7}
  flash:
    forward: {rate: 0.95, narrow: 0.95}
    backward: {rate: 0.88, narrow: 0.95}
  flash2:
    forward: {rate: 0.95, narrow: 0.95}
    backward: {rate: 0.88, narrow: 0.95}
  stream:
    add: {bandwidth: 0.89}
    rms_norm: {bandwidth: 0.85}
    fused_adamw_fp32: {bandwidth: 0.85}
