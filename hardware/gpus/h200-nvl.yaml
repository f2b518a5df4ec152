extends: h200-sxm
name: h200-nvl
title: NVIDIA H200 NVL 141 GB
card: h200-nvl
source: the H100 NVL's dense rates and the H200 SXM's memory; capacity and power as nvidia-smi and DCGM show them
peak:
  fp32: 60 TFLOP/s
  tf32: 417.5 TFLOP/s
  bf16: 835.5 TFLOP/s
  fp8: 1670.5 TFLOP/s
power: 600 W
probed_training_rate: 0.98   # derived: the H100's, whose tables are sustained as the probe's are

kernels:
  basis: derived from the H200 SXM, at 600 W
  backing: derived
  reference_power: 591 W     # derived: the SXM's 700 W, times the ratio of the peaks
