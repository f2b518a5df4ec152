# The L40S's servers with A100 PCIe cards and no NVLink bridges.
extends: l40s
name: a100-pcie
title: A100 PCIe servers
aliases: [a100-pcie-80gb, a800-pcie]
gpu: a100-pcie-80gb
