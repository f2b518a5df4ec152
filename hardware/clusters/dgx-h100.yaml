# Eight H100s and eight 400 Gb/s NICs a node (NVIDIA's DGX BasePOD reference architecture), non-blocking.
name: dgx-h100
title: DGX H100
aliases: [h100, h100-sxm]
gpu: h100-sxm
gpus_per_node: 8
node_power: 10.2 kW              # the most, by the DGX H100 user guide

tiers:
  nvlink:
    title: NVLink domain
    link: nvlink4
    size: node
  network:
    link: ib-ndr
    size: all

host:
  link: pcie5
  memory: 2 TiB                  # NVIDIA's system description for MLPerf Inference v4.1
  memory_bandwidth: 614 GB/s     # assumed: 16 channels of DDR5-4800
