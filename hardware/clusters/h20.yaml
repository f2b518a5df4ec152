# HGX H20 servers, with all 18 NVLinks and a NIC for each GPU. Hosts are assumed to be as in a DGX H100.
extends: dgx-h100
name: h20
title: HGX H20 servers
aliases: [hgx-h20]
gpu: h20

tiers:
  network:
    bandwidth: 200 Gb/s          # assumed
