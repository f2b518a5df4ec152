# The card in Meta's Grand Teton servers on which torchtitan's benchmarks ran: an H100 SXM with HBM2e and a lower
# power limit. MFU is quoted against the SXM's peak.
extends: h100-sxm
name: h100-96gb
title: NVIDIA H100 96 GB, 500 W (Meta)
card: h100-96gb
source: the hardware notes of torchtitan's benchmarks (github.com/pytorch/torchtitan)
memory: 97871 MiB            # derived: what nvidia-smi shows for the GH200's 96 GB
memory_bandwidth: 2400 GB/s
power: 500 W
probed_training_rate: 0.98   # derived: the H100's, whose tables are sustained as the probe's are
training_rate: 0.832         # fitted to whole runs

kernels:
  basis: derived from the H100 SXM, at 500 W
  backing: derived
