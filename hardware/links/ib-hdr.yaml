name: ib-hdr
title: InfiniBand HDR
kind: network
bandwidth: 200 Gb/s              # one port a GPU, per direction
backing: measured

# Fitted to tests/data/measured/collectives.csv; docs/network-costs.md says what each constant means.
startup: 21 us
latency: 15 us
posting: 1.7 us
ramp: 1 us
ring_efficiency: 0.925
all_to_all_efficiency: 0.82
send_efficiency: 0.8             # assumed: as NDR

switch_reduction: false          # SHARP is opt-in (NCCL_COLLNET_ENABLE); a tier may turn it on
reduction_efficiency: 0.85       # assumed
reduction_latency: 30 us         # NCCL's figure for CollNet (src/graph/tuning.cc)
