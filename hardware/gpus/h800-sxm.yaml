# An H100 SXM with less NVLink bandwidth, which the cluster describes.
extends: h100-sxm
name: h800-sxm
aliases: [h800]
title: NVIDIA H800 SXM 80 GB
card: h800-sxm
source: DeepSeek's reports (arXiv 2412.19437 and 2505.09343); rates, bandwidth and power are taken to be the H100's

kernels:
  basis: derived from the H100 SXM
  backing: derived
