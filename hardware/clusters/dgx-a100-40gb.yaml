# The first DGX A100, with half the memory on the GPUs and on the host.
extends: dgx-a100
name: dgx-a100-40gb
title: DGX A100 40 GB
aliases: [a100-40gb, a100-sxm-40gb]
gpu: a100-sxm-40gb

host:
  memory: 1 TiB                  # assumed; those in NVIDIA's MLPerf Training v0.7 entry had 2 TB
