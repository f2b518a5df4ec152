# No collective was measured on it: all but the rate is assumed to be as on NVLink 3.
extends: nvlink3
name: nvlink2
title: NVLink 2
bandwidth: 150 GB/s              # per GPU and direction: half the 300 GB/s of NVIDIA's Volta whitepaper
backing: derived
