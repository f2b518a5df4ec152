extends: a100-sxm-80gb
name: a10
title: NVIDIA A10 24 GB
card: a10
source: NVIDIA's datasheet as others quote it, dense rates
sms: 72
peak:
  fp32: 31.2 TFLOP/s
  tf32: 62.5 TFLOP/s
  bf16: 125 TFLOP/s
memory: 23028 MiB            # nvidia-smi, with ECC on
context_memory: 700 MiB      # assumed
memory_bandwidth: 600 GB/s
l2_cache: 6 MiB
power: 150 W
training_rate: 0.98          # assumed: the H100's

# github.com/chsasank/device-benchmarks: 56 TFLOP/s in BF16, 14 in FP32, and copies at 469 GB/s.
kernels:
  basis: the A100's constants, scaled to one published GEMM rate and one copy rate
  backing: assumed
  reference_power: 560 W     # what it would take to hold the clock of its peak
  gemm:
    bf16: {bandwidth: 0.78}
    fp32: {sustained: 0.92}
  stream:
    add: {bandwidth: 0.78}
