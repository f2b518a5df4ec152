extends: b200
name: b300
title: NVIDIA B300 270 GB
card: b300
source: github.com/NVIDIA/dgxc-benchmarking (peak throughput) and the system files of github.com/ai-dynamo/aiconfigurator, dense rates
peak:
  nvfp4: 13500 TFLOP/s       # dgxc-benchmarking; others print 12600 to 14000
memory: 275040 MiB           # nvidia-smi
host_link: 64 GB/s           # PCIe 5 hosts; the GPU itself has PCIe 6
power: 1100 W

# Derived from the medians of aiconfigurator's tables over shapes of 4096 and more, in TFLOP/s, quantising included:
#           bf16   fp8    fp8-block   nvfp4
#   B200    1471   2374   2602        3525
#   B300    1485   2492   2881        4257
kernels:
  basis: derived from the B200 by the ratios of published GEMM rates
  backing: derived
  reference_power: 1100 W
  scale: 1.01
  gemm:
    fp8: {sustained: 0.82}
    mxfp8: {sustained: 0.78}
    fp8-block: {sustained: 0.825}
    nvfp4: {sustained: 0.475}
