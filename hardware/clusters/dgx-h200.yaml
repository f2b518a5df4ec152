# A DGX H100 but for its GPUs (NVIDIA's DGX H100/H200 user guide).
extends: dgx-h100
name: dgx-h200
title: DGX H200
aliases: [h200, h200-sxm]
gpu: h200-sxm
