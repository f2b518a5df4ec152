# The H100 PCIe's servers with RTX PRO 6000 cards, which have no NVLink.
extends: h100-pcie
name: rtx-pro-6000
title: RTX PRO 6000 servers
aliases: [pro-6000, rtx-pro-6000-blackwell]
gpu: rtx-pro-6000
