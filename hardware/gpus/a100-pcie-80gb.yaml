extends: a100-sxm-80gb
name: a100-pcie-80gb
aliases: [a100-pcie, a800-pcie]
title: NVIDIA A100 PCIe 80 GB
card: a100-pcie-80gb
source: the system files of github.com/ai-dynamo/aiconfigurator, dense rates
memory_bandwidth: 1935 GB/s
power: 300 W

kernels:
  basis: derived from the A100 SXM, at 300 W
  backing: derived
