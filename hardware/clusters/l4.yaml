# Servers of eight L4 cards, as clouds rent them. All but the GPU is assumed.
extends: l40s
name: l4
title: L4 servers
gpu: l4

tiers:
  network:
    link: ethernet
    bandwidth: 12.5 Gb/s         # 100 Gb/s a node

host:
  memory: 768 GiB
