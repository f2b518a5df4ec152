# Servers of eight A10 cards, as clouds rent them. All but the GPU is assumed.
extends: l40s
name: a10
title: A10 servers
gpu: a10

tiers:
  network:
    link: ethernet
    bandwidth: 12.5 Gb/s         # 100 Gb/s a node

host:
  memory: 768 GiB
