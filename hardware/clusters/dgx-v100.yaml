# A DGX-1: eight V100s wired to each other with no switch. The node's figures are assumed: those usual for it.
name: dgx-v100
title: DGX-1 V100
aliases: [v100, dgx-1, v100-sxm]
gpu: v100-sxm
gpus_per_node: 8
node_power: 3.5 kW

tiers:
  nvlink:
    title: NVLink domain
    link: nvlink2
    size: node
    switched: false
  network:
    link: ib-edr
    size: all
    bandwidth: 50 Gb/s           # four NICs for eight GPUs

host:
  link: pcie3
  gpus_per_link: 2               # two GPUs to a PCIe switch
  memory: 512 GiB                # NVIDIA's system description for MLPerf Training v0.7
  memory_bandwidth: 137 GB/s     # assumed: 8 channels of DDR4-2133
