extends: rtx-3090
name: rtx-4090
aliases: ["4090", geforce-rtx-4090]
title: NVIDIA GeForce RTX 4090 24 GB
card: rtx-4090
source: NVIDIA's Ada whitepaper as others quote it, dense rates with FP32 accumulation
architecture: ada
sms: 128
peak:
  fp32: 82.6 TFLOP/s
  tf32: 82.6 TFLOP/s
  bf16: 165.2 TFLOP/s
  fp8: 330.3 TFLOP/s
memory: 24564 MiB            # nvidia-smi
context_memory: 870 MiB      # assumed, with no display attached
memory_bandwidth: 1008 GB/s
l2_cache: 72 MiB
power: 450 W

# github.com/chsasank/device-benchmarks: 150 to 168 TFLOP/s in 16 bits, 58 in FP32, and copies at 912 GB/s.
kernels:
  basis: the A100's constants, scaled to one published GEMM rate and one copy rate
  reference_power: 450 W
  gemm:
    fp32: {tile_rate: 0.71}
    fp8: {like: bf16}
    fp8-block: {like: fp8, tile_rate: 0.82}   # Triton's kernel; cuBLAS has none before Hopper
  stream:
    add: {bandwidth: 0.9}
