# The RTX 4090's boxes on PCIe 5. Eight cards all-reduce at a bus bandwidth of 28 GB/s, and four at 35 (NVIDIA/nccl#1639).
extends: rtx-4090
name: rtx-5090
title: RTX 5090 boxes
aliases: ["5090", geforce-rtx-5090]
gpu: rtx-5090

tiers:
  pcie:
    link: pcie5

host:
  link: pcie5
  memory_bandwidth: 614 GB/s     # assumed: 16 channels of DDR5-4800
