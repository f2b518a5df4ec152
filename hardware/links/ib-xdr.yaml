# All but the rate is assumed to be as on NDR.
extends: ib-ndr
name: ib-xdr
title: InfiniBand XDR
bandwidth: 800 Gb/s              # one port a GPU, per direction
backing: derived
