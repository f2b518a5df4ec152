name: pcie5
title: PCIe 5
kind: pcie
bandwidth: 64 GB/s               # 16 lanes, per direction (PCI-SIG)
backing: assumed
send_efficiency: 0.73            # host copies of 42 to 50 GB/s measured on an H100 and an H200
latency: 1 us                    # NCCL's figure for a hop (src/graph/tuning.cc)

# Assumed: no collective was measured over PCIe. Rings that cross the CPUs reach about half the lanes' rate.
startup: 7 us
ramp: 9 us
ring_efficiency: 0.5
all_to_all_efficiency: 0.35
