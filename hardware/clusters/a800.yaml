# HGX A800 servers. All but the GPU and its NVLink is assumed to be as in a DGX A100.
extends: dgx-a100
name: a800
title: HGX A800 servers
aliases: [hgx-a800, a800-sxm, a800-80gb]
gpu: a800-sxm

tiers:
  nvlink:
    bandwidth: 200 GB/s          # per direction; the A800 has eight of the A100's 12 links
