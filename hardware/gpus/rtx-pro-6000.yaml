extends: l40s
name: rtx-pro-6000
aliases: [pro-6000, rtx-pro-6000-blackwell]
title: NVIDIA RTX PRO 6000 Blackwell Server 96 GB
card: rtx-pro-6000
source: the system files of github.com/ai-dynamo/aiconfigurator, dense rates at the Server Edition's 2,430 MHz
architecture: blackwell-rtx  # compute capability 12.0, which runs none of the B200's kernels
sms: 188
peak:
  fp32: 117 TFLOP/s
  tf32: 234 TFLOP/s
  bf16: 467.8 TFLOP/s
  fp8: 935.6 TFLOP/s
  mxfp8: 935.6 TFLOP/s
  nvfp4: 1871.2 TFLOP/s
memory: 97887 MiB            # nvidia-smi
context_memory: 1200 MiB     # assumed
memory_bandwidth: 1597 GB/s  # NVIDIA's datasheet as others quote it; the Workstation Edition has 1792
l2_cache: 128 MiB
host_link: 64 GB/s           # PCIe 5 x16
power: 600 W                 # the Max-Q has 300
transposes_fp8: true

kernels:
  basis: assumed from the L40S, at its power for each SM
  reference_power: 740 W     # derived: the L40S's, times the ratio of the SMs and the square of that of the clocks
  gemm:
    bf16: {bandwidth: 0.88}
    mxfp8: {like: fp8}
    nvfp4: {like: fp8}
  stream:
    add: {bandwidth: 0.88}   # GDDR7 corrects errors on the die, at no cost in bandwidth
