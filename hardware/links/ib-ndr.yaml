name: ib-ndr
title: InfiniBand NDR
kind: network
bandwidth: 400 Gb/s              # one port a GPU, per direction
backing: measured

# Fitted to tests/data/measured/collectives.csv; docs/network-costs.md says what each constant means.
startup: 6.5 us
latency: 15 us
posting: 2.6 us
ramp: 0.8 us
ring_efficiency: 0.98
all_to_all_efficiency: 0.9
send_efficiency: 0.805

switch_reduction: false          # SHARP is opt-in (NCCL_COLLNET_ENABLE); a tier may turn it on
reduction_efficiency: 0.85       # assumed
reduction_latency: 30 us         # NCCL's figure for CollNet (src/graph/tuning.cc)
