name: efa
title: EFA
kind: network
bandwidth: 400 Gb/s              # per GPU and direction: 32 x 100 Gb/s a p5 node
backing: derived

# Fitted to the two-node all-reduces of tests/data/measured/collectives.csv.
startup: 32 us
latency: 32 us

# Assumed: NVLink limits those measurements, so they do not show the wire's rate.
posting: 2.6 us
ramp: 1 us
ring_efficiency: 0.88
all_to_all_efficiency: 0.8
send_efficiency: 0.7
