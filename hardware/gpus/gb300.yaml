extends: gb200
name: gb300
title: NVIDIA GB300  # one of a superchip's two GPUs
card: gb300
source: github.com/stas00/ml-engineering (compute/accelerator) and the system files of github.com/ai-dynamo/aiconfigurator, dense rates
peak:
  nvfp4: 15000 TFLOP/s
memory: 284208 MiB           # nvidia-smi
power: 1400 W

# Derived from the medians of aiconfigurator's tables over shapes of 4096 and more, in TFLOP/s, quantising included:
#           bf16   fp8    fp8-block   nvfp4
#   GB200   1525   2501   2819        3811
#   GB300   1843   2873   3193        4599
training_rate: 0.881         # fitted to whole runs
fp4_training_rate: 1.15      # fitted to whole runs

kernels:
  basis: derived from the GB200 by the ratios of published GEMM rates
  backing: derived
  reference_power: 1400 W
  scale: 1.21
  gemm:
    fp8-block: {sustained: 0.68}
    nvfp4: {sustained: 0.38}
