extends: h100-sxm
name: h100-pcie
title: NVIDIA H100 PCIe 80 GB
card: h100-pcie
source: NVIDIA's H100 product page (sparse rates halved) and github.com/stas00/ml-engineering (compute/accelerator)
sms: 114
peak:
  fp32: 51 TFLOP/s
  tf32: 378 TFLOP/s
  bf16: 756 TFLOP/s
  fp8: 1513 TFLOP/s
memory: 81559 MiB            # nvidia-smi
memory_bandwidth: 2000 GB/s
power: 350 W
probed_training_rate: 0.98   # derived: the H100's, whose tables are sustained as the probe's are

kernels:
  basis: derived from the H100 SXM, at 350 W
  backing: derived
  reference_power: 535 W     # derived: the SXM's 700 W, times the ratio of the peaks
