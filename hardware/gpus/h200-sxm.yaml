name: h200-sxm
aliases: [h200]
title: NVIDIA H200 SXM 141 GB
card: h200-sxm
source: NVIDIA's datasheet, dense rates, as tabulated in github.com/stas00/ml-engineering (compute/accelerator)
architecture: hopper
sms: 132
peak:
  fp32: 67 TFLOP/s
  tf32: 494.5 TFLOP/s
  bf16: 989 TFLOP/s
  fp8: 1979 TFLOP/s
memory: 143771 MiB           # nvidia-smi
context_memory: 1142 MiB     # measured: 142,629 MiB were free with only a context open
memory_bandwidth: 4800 GB/s
l2_cache: 50 MiB             # the H100's die
host_link: 64 GB/s           # PCIe 5 x16
power: 700 W
training_rate: 0.979         # fitted to whole runs

kernels:
  basis: fitted to sustained timings of the H200 at 700 W
  backing: measured
  reference_power: 700 W
  gemm:
    # Fitted to gemm.csv and probe-h200-sxm.csv in hardware/measurements/; even_rate and odd_rate are the H100's.
    bf16: {sustained: 0.75, operand_cost: 0.272, output_cost: 0.785, spill_cost: 0.0343, tile_rate: 0.87,
           tile_feed: 51.2, bandwidth: 0.858, tile: 2.06 us, split: 1.92 us, fixed: 3.04 us, group: 0.305 us,
           even_rate: 0.266, odd_rate: 0.147, odd_output: 13.2}
    fp8: {sustained: 0.698, operand_cost: 0.479, output_cost: 1.01, spill_cost: 0.0306, tile_rate: 0.778,
          tile_feed: 59.8, bandwidth: 0.801, tile: 2.85 us, split: 5.59 us, fixed: 2.79 us, group: 0.177 us}
    # Derived. Block scaling runs at 0.9 of the per-tensor rate in aiconfigurator's H100 tables.
    fp8-block: {like: fp8, sustained: 0.628, tile_rate: 0.7}
    # Set from a few shapes each in probe-h100-sxm.csv; FP32's misaligned rates are assumed.
    fp16: {like: bf16}
    tf32: {like: bf16, sustained: 0.81, tile_rate: 0.93, tile_feed: 80, even_rate: 0.27, odd_rate: 0.266, odd_output: 0.3}
    fp32: {like: bf16, sustained: 0.9, tile_rate: 0.8, even_rate: 0.72, odd_rate: 0.72, odd_output: 0.3}
  flash:    # cuDNN; fitted to attention.csv and the probe's file; widest is the H100's
    forward: {rate: 0.639, narrow: 0.738, wide: 0.958, widest: 1.1, tail: 0.457, traffic: 0.482,
              fixed: 5.17 us}
    backward: {rate: 0.574, narrow: 0.801, wide: 0.931, widest: 0.78, tail: 0.448, traffic: 2.06,
               fixed: 13.4 us}
  flash2:   # fitted to attention.csv
    forward: {rate: 0.374, narrow: 0.867, tail: 0.985, traffic: 0.653, fixed: 6.14 us}
    backward: {rate: 0.343, narrow: 0.881, tail: 0.59, traffic: 2.6, fixed: 8.48 us}
  stream:   # fitted to stream.csv
    add: {bandwidth: 0.91, fixed: 1.85 us}
    rms_norm: {bandwidth: 0.76, fixed: 4.98 us}
    fused_adamw_fp32: {bandwidth: 0.755, fixed: 110 us}
    host_to_device: {bandwidth: 0.728}
    device_to_host: {bandwidth: 0.785}
    copy: {like: add}
  # Measured by the probe. What a TP slice adds is within the noise of a throttled card.
  overhead: {stream: 5.39 us, graph: 0.54 us, round_trip: 11.3 us, slice: 1.57 us, slice_pdl: 6.14 us}
