name: nvlink3
title: NVLink 3
kind: nvlink
bandwidth: 300 GB/s              # per GPU and direction: half the 600 GB/s of the A100 datasheet
backing: measured
switched: true                   # NVSwitch; a tier may turn it off

# Fitted to tests/data/measured/collectives.csv; docs/network-costs.md says what each constant means.
startup: 9.9 us
latency: 0.56 us
ramp: 26 us
ring_efficiency: 0.825
all_to_all_efficiency: 0.806
send_efficiency: 0.76            # assumed: as NVLink 4
own_copy: 0.31
