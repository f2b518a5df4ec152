name: h100-sxm
aliases: [h100]
title: NVIDIA H100 SXM 80 GB
card: h100-sxm
source: NVIDIA's datasheet, dense rates, as tabulated in github.com/stas00/ml-engineering (compute/accelerator)
architecture: hopper
sms: 132
peak:
  fp32: 67 TFLOP/s
  tf32: 494.5 TFLOP/s
  bf16: 989 TFLOP/s
  fp8: 1979 TFLOP/s
memory: 81559 MiB            # nvidia-smi
context_memory: 1007 MiB     # measured: 80,552 MiB were free with only a context open
memory_bandwidth: 3350 GB/s
l2_cache: 50 MiB             # NVIDIA's Hopper whitepaper
host_link: 64 GB/s           # PCIe 5 x16
power: 700 W
training_rate: 0.979         # fitted to whole runs

kernels:
  basis: fitted to sustained timings of the H100 at 700 W
  backing: measured
  reference_power: 700 W
  gemm:
    # Fitted to gemm.csv and probe-h100-sxm.csv in hardware/measurements/.
    bf16: {sustained: 0.768, operand_cost: 0.159, output_cost: 0.677, spill_cost: 0.0459, tile_rate: 0.857,
           tile_feed: 50.5, bandwidth: 0.846, tile: 1.97 us, split: 2.54 us, fixed: 3.14 us, group: 0.0754 us,
           even_rate: 0.266, odd_rate: 0.147, odd_output: 8.86}
    fp8: {sustained: 0.693, operand_cost: 0.253, output_cost: 0.597, spill_cost: 0.0438, tile_rate: 0.776,
          tile_feed: 61.9, bandwidth: 0.751, tile: 2.77 us, split: 4.07 us, fixed: 2.83 us, group: 0.165 us}
    # Derived. Block scaling runs at 0.9 of the per-tensor rate in aiconfigurator's H100 tables.
    fp8-block: {like: fp8, sustained: 0.624, tile_rate: 0.698}
    # Set from a few shapes each in probe-h100-sxm.csv; FP32's misaligned rates are assumed.
    fp16: {like: bf16}
    tf32: {like: bf16, sustained: 0.81, tile_rate: 0.93, tile_feed: 80, even_rate: 0.27, odd_rate: 0.266, odd_output: 0.3}
    fp32: {like: bf16, sustained: 0.9, tile_rate: 0.8, even_rate: 0.72, odd_rate: 0.72, odd_output: 0.3}
  flash:    # cuDNN; fitted to attention.csv and the probe's file
    forward: {rate: 0.642, narrow: 0.732, wide: 0.948, widest: 1.1, tail: 0.504, traffic: 0.393,
              fixed: 4.25 us}
    backward: {rate: 0.582, narrow: 0.792, wide: 0.927, widest: 0.78, tail: 0.499, traffic: 1.94,
               fixed: 7.67 us}
  flash2:   # fitted to attention.csv
    forward: {rate: 0.37, narrow: 0.867, tail: 0.943, traffic: 0.511, fixed: 6.08 us}
    backward: {rate: 0.346, narrow: 0.886, tail: 0.611, traffic: 2.19, fixed: 8.34 us}
  stream:   # fitted to stream.csv
    add: {bandwidth: 0.91, fixed: 1.88 us}
    rms_norm: {bandwidth: 0.692, fixed: 4.38 us}
    fused_adamw_fp32: {bandwidth: 0.791, fixed: 1.9 us}
    host_to_device: {bandwidth: 0.662}
    device_to_host: {bandwidth: 0.777}
    copy: {like: add}
  # Measured by the probe. What a TP slice adds is within the noise of a throttled card.
  overhead: {stream: 4.38 us, graph: 0.79 us, round_trip: 10.1 us, slice: 0 us, slice_pdl: 1.55 us}
