# Meta's H100 nodes on the RoCE fabric of "The Llama 3 Herd of Models" (arXiv:2407.21783, section 3.3).
# Hosts are assumed to be as in a DGX H100.
extends: dgx-h100
name: grand-teton
title: Meta Grand Teton
aliases: [h100-96gb]
gpu: h100-96gb
node_power: 8.6 kW               # assumed: a DGX H100's, less 200 W for each GPU

tiers:
  network:
    title: pod
    link: roce
    size: 3072                   # full bisection inside
  aggregation:
    size: all
    oversubscription: 7          # 1:7 between pods
