extends: a100-sxm-80gb
name: a100-sxm-40gb
aliases: [a100-40gb]
title: NVIDIA A100 SXM 40 GB
card: a100-sxm-40gb
memory: 40960 MiB            # nvidia-smi
memory_bandwidth: 1555 GB/s

kernels:
  basis: derived from the A100 80 GB
  backing: derived
