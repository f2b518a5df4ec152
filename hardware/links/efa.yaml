name: efa
title: EFA
kind: network
bandwidth: 400 Gb/s              # per GPU and direction: 32 x 100 Gb/s a p5 node
backing: derived

# Fitted to the two-node all-reduces of tests/data/measured/collectives.csv.
startup: 32 us
latency: 32 us

# Fitted to whole runs, since NVLink limits those measurements. A ring's step waits for the CPU to post it.
posting: 29.8 us
ring_efficiency: 0.783

# Assumed.
ramp: 1 us
all_to_all_efficiency: 0.8
send_efficiency: 0.7
