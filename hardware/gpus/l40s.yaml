extends: l4
name: l40s
title: NVIDIA L40S 48 GB
card: l40s
source: github.com/stas00/ml-engineering (compute/accelerator) and the system files of github.com/ai-dynamo/aiconfigurator, dense rates
sms: 142
peak:
  fp32: 91.6 TFLOP/s
  tf32: 183 TFLOP/s
  bf16: 362 TFLOP/s
  fp8: 733 TFLOP/s
memory: 46068 MiB            # nvidia-smi, with ECC on: 45.0 GiB
context_memory: 1030 MiB     # assumed
memory_bandwidth: 864 GB/s
l2_cache: 96 MiB
power: 350 W

kernels:
  basis: assumed from the L4, whose SMs it has, at twice the power for each
  reference_power: 600 W     # derived: the L4's, times the ratio of the SMs and the square of that of the clocks
