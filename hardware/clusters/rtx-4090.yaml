# Boxes of eight GeForce cards. These cannot reach each other's memory, so NCCL copies through the host's.
# All but the GPU is assumed: a usual such box, with 16 lanes for each card.
name: rtx-4090
title: RTX 4090 boxes
aliases: ["4090", geforce-rtx-4090]
gpu: rtx-4090
gpus_per_node: 8
node_power: 4.6 kW

tiers:
  pcie:
    title: node
    link: pcie4
    size: node
  network:
    link: ethernet
    size: all
    bandwidth: 3.125 Gb/s        # 25 Gb/s a node

host:
  link: pcie4
  memory: 512 GiB
  memory_bandwidth: 410 GB/s     # 16 channels of DDR4-3200
