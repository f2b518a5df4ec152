# Hopper's die and memory with a quarter of its tensor rate on each SM.
extends: h100-sxm
name: h20
title: NVIDIA H20 96 GB
card: h20
source: torchtitan's table of peaks (tools/utils.py) and press copies of NVIDIA's specification, dense rates
sms: 78
peak:
  fp32: 44 TFLOP/s
  tf32: 74 TFLOP/s
  bf16: 148 TFLOP/s
  fp8: 296 TFLOP/s
memory: 97871 MiB            # nvidia-smi
context_memory: 900 MiB      # assumed: the H100's, less the share of the missing SMs
memory_bandwidth: 4000 GB/s
l2_cache: 60 MiB
power: 500 W                 # nvidia-smi; some specifications print 400
probed_training_rate: 1      # assumed: it does not reach its power limit
training_rate: 1             # likewise

# Tensor cores this slow are never short of power or of operands, so kernels come near the peak.
kernels:
  basis: assumed from the H100, for tensor cores that are neither throttled nor starved
  backing: assumed
  reference_power: 500 W
  gemm:
    bf16: {sustained: 1.1, spill_cost: 0.01, tile_rate: 0.97, tile_feed: 13, even_rate: 0.6, odd_rate: 0.5}
    fp8: {sustained: 1.1, spill_cost: 0.01, tile_rate: 0.96, tile_feed: 16}
    fp8-block: {sustained: 1.1, tile_rate: 0.93}
    tf32: {sustained: 1.1, tile_feed: 20, even_rate: 0.6, odd_rate: 0.6}
  flash:
    forward: {rate: 0.92, narrow: 0.93, wide: 1, widest: 1}
    backward: {rate: 0.84, narrow: 0.93, wide: 1, widest: 0.9}
  flash2:   # the instructions from before Hopper reach about five eighths of its peak
    forward: {rate: 0.6, narrow: 0.95}
    backward: {rate: 0.57, narrow: 0.95}
  stream:   # 78 SMs keep fewer loads in flight
    add: {bandwidth: 0.85}
    rms_norm: {bandwidth: 0.55}
    fused_adamw_fp32: {bandwidth: 0.65}
