# Between a Grace CPU and its GPUs. The rate and the copy are from stas00/ml-engineering, network/README.md.
name: nvlink-c2c
title: NVLink-C2C
kind: nvlink
bandwidth: 450 GB/s              # per superchip and direction
backing: assumed
send_efficiency: 0.82            # 359 to 377 GB/s measured one way

# Assumed: as NVLink 4.
startup: 6 us
latency: 0.57 us
ring_efficiency: 0.82
all_to_all_efficiency: 0.82
