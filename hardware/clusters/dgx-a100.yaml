# Eight 80 GB A100s and eight 200 Gb/s NICs a node (NVIDIA's DGX BasePOD reference architecture), non-blocking.
name: dgx-a100
title: DGX A100
aliases: [a100, a100-80gb, a100-sxm, a100-sxm-80gb]
gpu: a100-sxm-80gb
gpus_per_node: 8
node_power: 6.5 kW               # the most, by the DGX A100 user guide

tiers:
  nvlink:
    title: NVLink domain
    link: nvlink3
    size: node
  network:
    link: ib-hdr
    size: all

host:
  link: pcie4
  gpus_per_link: 2               # two GPUs to a PCIe switch
  memory: 2 TiB                  # NVIDIA's system description for MLPerf Training v1.0
  memory_bandwidth: 410 GB/s     # assumed: 16 channels of DDR4-3200
