name: nvlink5
title: NVLink 5
kind: nvlink
bandwidth: 900 GB/s              # per GPU and direction: half the 1.8 TB/s of the B200 datasheet
backing: measured
switched: true                   # NVSwitch; a tier may turn it off

# Fitted to tests/data/measured/collectives.csv; docs/network-costs.md says what each constant means.
startup: 9.1 us
latency: 0.91 us
ramp: 11.9 us
ring_efficiency: 0.83
all_to_all_efficiency: 0.745
send_efficiency: 0.76            # assumed: as NVLink 4
own_copy: 0.47

switch_reduction: true           # NVLS, which NCCL uses by default
reduction_efficiency: 0.51
reduction_latency: 15 us
