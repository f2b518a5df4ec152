# The H100 PCIe's servers with H200 NVL cards, bridged in fours. Without bridges, extend h100-pcie with this GPU.
extends: h100-nvl
name: h200-nvl
title: H200 NVL servers
gpu: h200-nvl

tiers:
  nvlink:
    size: 4
    bandwidth: 450 GB/s          # per direction: all 18 links, shared among three peers
