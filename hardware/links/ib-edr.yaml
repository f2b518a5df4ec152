# All but the rate is assumed to be as on HDR.
extends: ib-hdr
name: ib-edr
title: InfiniBand EDR
bandwidth: 100 Gb/s              # one port a GPU, per direction
backing: derived
