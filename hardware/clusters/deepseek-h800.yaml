# The cluster that trained DeepSeek-V3 (arXiv:2505.09343, section 4). Hosts are assumed to be as in a DGX H100.
extends: dgx-h100
name: deepseek-h800
title: DeepSeek's H800 cluster
aliases: [h800, h800-sxm]
gpu: h800-sxm

tiers:
  nvlink:
    bandwidth: 200 GB/s          # per direction; the H800 has eight of the H100's 18 links
