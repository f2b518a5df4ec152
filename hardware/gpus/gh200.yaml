# The 96 GB superchip. For the 144 GB one, extend this with memory: 146831 MiB and memory_bandwidth: 4800 GB/s.
extends: h200-sxm
name: gh200
title: NVIDIA GH200 96 GB
card: gh200
source: github.com/stas00/ml-engineering (compute/accelerator and network), dense rates
memory: 97871 MiB            # nvidia-smi
memory_bandwidth: 4000 GB/s
host_link: 450 GB/s          # NVLink-C2C
power: 900 W                 # of the whole module, with the Grace CPU
probed_training_rate: 0.98   # derived: the H100's, whose tables are sustained as the probe's are

kernels:
  basis: derived from the H200, in a 900 W module
  backing: derived
  reference_power: 830 W     # derived: gives the 4% by which its best BF16 GEMM beats the H100's in that source
  stream:                    # derived: that source measures 359 to 377 GB/s one way over C2C
    host_to_device: {bandwidth: 0.8}
    device_to_host: {bandwidth: 0.8}
