extends: a10
name: l4
title: NVIDIA L4 24 GB
card: l4
source: the system files of github.com/ai-dynamo/aiconfigurator, dense rates
architecture: ada
sms: 58
peak:
  fp32: 30.3 TFLOP/s
  tf32: 60 TFLOP/s
  bf16: 121 TFLOP/s
  fp8: 242 TFLOP/s
memory: 23034 MiB            # nvidia-smi, with ECC on
memory_bandwidth: 300 GB/s
l2_cache: 48 MiB
power: 72 W

# github.com/chsasank/device-benchmarks: 66 TFLOP/s in BF16, 12 in FP32, and copies at 235 GB/s.
kernels:
  reference_power: 160 W     # what it would take to hold the clock of its peak
  gemm:
    fp32: {sustained: 0.62}
    fp8: {like: bf16}
    fp8-block: {like: fp8, sustained: 0.8, tile_rate: 0.69}   # Triton's kernel; cuBLAS has none before Hopper
