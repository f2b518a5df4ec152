# How logs and topology files betray their hardware. The first entry that matches gives the built-in cluster.
#   name: words of the device's name         pci: PCI device ids, as in the pci.ids list
#   sm: compute capability                   nvlinks: links on one GPU
devices:
  - {cluster: gb300-nvl72, name: GB300, pci: "0x31c2"}
  - {cluster: gb200-nvl72, name: GB200, pci: "0x2941"}
  - {cluster: gh200, name: GH200, pci: "0x2342, 0x2348"}
  - {cluster: dgx-b300, name: B300, pci: "0x3182", sm: 103}
  - {cluster: dgx-b200, name: B200, pci: "0x2901", sm: 100}
  - {cluster: h200-nvl, name: H200 NVL, pci: "0x233b"}
  - {cluster: dgx-h200, name: H200, pci: "0x2335"}
  - {cluster: h20, name: H20, pci: "0x2329"}
  - {cluster: h800-pcie, name: H800 PCIe, pci: "0x2322"}
  - {cluster: deepseek-h800, name: H800, pci: "0x2324", nvlinks: 8}
  - {cluster: h100-nvl, name: H100 NVL, pci: "0x2321"}
  - {cluster: h100-pcie, name: H100 PCIe, pci: "0x2331", nvlinks: 0}
  - {cluster: dgx-h100, name: H100, pci: "0x2330", sm: 90, nvlinks: 18}
  - {cluster: a100-pcie, name: A100 80GB PCIe, pci: "0x20b5"}
  - {cluster: a100-pcie, name: A800 80GB PCIe, pci: "0x20f5"}
  - {cluster: a800, name: A800, pci: "0x20f3"}
  - {cluster: dgx-a100-40gb, name: A100-SXM4-40GB, pci: "0x20b0"}
  - {cluster: dgx-a100, name: A100-SXM, pci: "0x20b2", sm: 80, nvlinks: 12}
  - {cluster: dgx-v100, name: V100-SXM, pci: "0x1db1, 0x1db5", sm: 70, nvlinks: 6}
  - {cluster: l40s, name: L40S, pci: "0x26b9", sm: 89}
  - {cluster: l4, name: L4, pci: "0x27b8"}
  - {cluster: a10, name: A10, pci: "0x2236", sm: 86}
  - {cluster: rtx-pro-6000, name: RTX PRO 6000, pci: "0x2bb1, 0x2bb5", sm: 120}
  - {cluster: rtx-5090, name: "5090", pci: "0x2b85"}
  - {cluster: rtx-4090, name: "4090", pci: "0x2684"}
  - {cluster: rtx-3090, name: "3090", pci: "0x2204"}

# One link's rate per direction: a GPU's whole rate over its number of links.
lanes: {nvlink2: 25 GB/s, nvlink3: 25 GB/s, nvlink4: 25 GB/s, nvlink5: 50 GB/s}

# By the speed of a PCIe slot in GT/s: its link, and the fastest NIC that 16 such lanes can feed.
slots:
  - {speed: 8, link: pcie3, nic: 100 Gb/s, infiniband: ib-edr}
  - {speed: 16, link: pcie4, nic: 200 Gb/s, infiniband: ib-hdr}
  - {speed: 32, link: pcie5, nic: 400 Gb/s, infiniband: ib-ndr}
  - {speed: 64, link: pcie5, nic: 800 Gb/s, infiniband: ib-xdr}
