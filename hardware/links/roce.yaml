name: roce
title: RoCE
kind: network
bandwidth: 400 Gb/s              # one port a GPU, per direction
backing: derived

# Assumed from InfiniBand NDR, whose NICs it shares: Ethernet's switches are slower and its headers longer.
startup: 10 us
latency: 18 us
posting: 2.6 us
ramp: 0.8 us
ring_efficiency: 0.93
all_to_all_efficiency: 0.85
send_efficiency: 0.78
