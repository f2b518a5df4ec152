name: ethernet
title: Ethernet over TCP
kind: network
bandwidth: 25 Gb/s               # one port, per direction
backing: assumed

# Assumed: NCCL's sockets, which copy through the kernel.
startup: 50 us
latency: 50 us
posting: 10 us
ramp: 10 us
ring_efficiency: 0.85
all_to_all_efficiency: 0.7
send_efficiency: 0.85
