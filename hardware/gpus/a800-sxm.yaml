# An A100 SXM 80 GB with less NVLink bandwidth, which the cluster describes.
extends: a100-sxm-80gb
name: a800-sxm
aliases: [a800, a800-80gb]
title: NVIDIA A800 SXM 80 GB
card: a800-sxm
source: the A100's die (GA100 in the pci.ids list); rates, bandwidth and power are taken to be the A100's

kernels:
  basis: derived from the A100 80 GB
  backing: derived
