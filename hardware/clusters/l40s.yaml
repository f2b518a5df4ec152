# Servers of eight L40S cards, which have no NVLink. All but the GPU is assumed: a usual such server.
name: l40s
title: L40S servers
gpu: l40s
gpus_per_node: 8
node_power: 4.2 kW

tiers:
  pcie:
    title: node
    link: pcie4
    size: node
  network:
    link: roce
    size: all
    bandwidth: 50 Gb/s           # two NICs of 200 Gb/s for eight GPUs

host:
  link: pcie4
  gpus_per_link: 2               # two GPUs to a PCIe switch
  memory: 1 TiB
  memory_bandwidth: 410 GB/s     # 16 channels of DDR4-3200
