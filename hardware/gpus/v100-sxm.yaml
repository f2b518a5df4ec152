extends: a100-sxm-80gb
name: v100-sxm
aliases: [v100]
title: NVIDIA V100 SXM2 32 GB
card: v100-sxm
source: NVIDIA's Volta whitepaper
architecture: volta
sms: 80
peak:
  fp32: 15.7 TFLOP/s
  fp16: 125 TFLOP/s
  tf32: none
  bf16: none
memory: 32768 MiB            # nvidia-smi
context_memory: 600 MiB      # derived: some drivers show 258 MiB less, and a context takes about 340 more
memory_bandwidth: 900 GB/s
l2_cache: 6 MiB
host_link: 16 GB/s           # PCIe 3 x16
power: 300 W

kernels:
  basis: derived from the A100, with assumed rates
  backing: assumed
  reference_power: 300 W
  gemm:   # assumed: large products reach about 93 TFLOP/s in FP16 and 14 in FP32
    fp16: {tile_rate: 0.78, tile_feed: 60, even_rate: 0.5, odd_rate: 0.4}
    fp32: {tile_rate: 0.92}
  # FlashAttention does not run on Volta. Assumed, for PyTorch's memory-efficient kernel:
  flash:
    forward: {rate: 0.33}
    backward: {rate: 0.22}
  flash2:
    forward: {rate: 0.33}
    backward: {rate: 0.22}
