extends: h100-sxm
name: h100-nvl
title: NVIDIA H100 NVL 94 GB
card: h100-nvl
source: NVIDIA's H100 product page (sparse rates halved)
peak:
  fp32: 60 TFLOP/s
  tf32: 417.5 TFLOP/s
  bf16: 835.5 TFLOP/s
  fp8: 1670.5 TFLOP/s
memory: 95830 MiB            # nvidia-smi
memory_bandwidth: 3900 GB/s
power: 400 W                 # it can be set from 350
probed_training_rate: 0.98   # derived: the H100's, whose tables are sustained as the probe's are

kernels:
  basis: derived from the H100 SXM, at 400 W
  backing: derived
  reference_power: 591 W     # derived: the SXM's 700 W, times the ratio of the peaks
