name: nvlink4
title: NVLink 4
kind: nvlink
bandwidth: 450 GB/s              # per GPU and direction: half the 900 GB/s of the H100 datasheet
backing: measured
switched: true                   # NVSwitch; a tier may turn it off

# Fitted to tests/data/measured/collectives.csv; docs/network-costs.md says what each constant means.
startup: 6.0 us
latency: 0.57 us
ramp: 9.0 us
ring_efficiency: 0.87
all_to_all_efficiency: 0.828
send_efficiency: 0.76
own_copy: 0.36

switch_reduction: true           # NVLS, which NCCL uses by default
reduction_efficiency: 0.635
reduction_latency: 15 us
