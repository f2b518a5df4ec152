extends: h100-pcie
name: h800-pcie
title: NVIDIA H800 PCIe 80 GB
card: h800-pcie
source: the H100's die (GH100 in the pci.ids list); rates, bandwidth and power are taken to be the H100 PCIe's
