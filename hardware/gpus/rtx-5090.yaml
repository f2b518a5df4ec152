extends: rtx-4090
name: rtx-5090
aliases: ["5090", geforce-rtx-5090]
title: NVIDIA GeForce RTX 5090 32 GB
card: rtx-5090
source: NVIDIA's RTX Blackwell whitepaper as others quote it, dense rates with FP32 accumulation
architecture: blackwell-rtx  # compute capability 12.0, which runs none of the B200's kernels
sms: 170
peak:
  fp32: 104.8 TFLOP/s
  tf32: 104.8 TFLOP/s
  bf16: 209.5 TFLOP/s
  fp8: 419 TFLOP/s
  mxfp8: 838 TFLOP/s         # the block-scaled instructions are not halved
  nvfp4: 1676 TFLOP/s
memory: 32607 MiB            # nvidia-smi
context_memory: 1000 MiB     # assumed, with no display attached
memory_bandwidth: 1792 GB/s
l2_cache: 96 MiB
host_link: 64 GB/s           # PCIe 5 x16
power: 575 W
transposes_fp8: true

kernels:
  basis: assumed from the RTX 4090
  reference_power: 575 W
  gemm:   # at the full rate it is held back by its power limit
    mxfp8: {like: bf16, sustained: 0.8, tile_rate: 0.86, tile_feed: 58}
    nvfp4: {like: mxfp8}
