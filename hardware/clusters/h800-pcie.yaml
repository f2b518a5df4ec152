# The H100 PCIe's servers, with no NVLink bridges.
extends: h100-pcie
name: h800-pcie
title: H800 PCIe servers
gpu: h800-pcie
