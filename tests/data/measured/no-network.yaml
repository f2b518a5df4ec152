# What a rank sees under a fake process group: its collectives take no time.
name: no-network
extends: dgx-h200
tiers:
  nvlink: {bandwidth: 20 TB/s, startup: 0 us, latency: 0 us, ramp: 0 us, reduction_latency: 0 us}
  network: {bandwidth: 20 TB/s, startup: 0 us, latency: 0 us, ramp: 0 us, posting: 0 us}
