name: gb200
title: NVIDIA GB200  # one of a superchip's two GPUs
card: gb200
source: github.com/stas00/ml-engineering (compute/accelerator) and the system files of github.com/ai-dynamo/aiconfigurator, dense rates
architecture: blackwell
sms: 152
peak:                        # NVIDIA's own recipes quote MFU against 2450 and 4900
  fp32: 80 TFLOP/s
  tf32: 1250 TFLOP/s
  bf16: 2500 TFLOP/s
  fp8: 5000 TFLOP/s
  mxfp8: 5000 TFLOP/s
  nvfp4: 10000 TFLOP/s
memory: 189471 MiB           # nvidia-smi
context_memory: 1350 MiB     # derived: the B200's
memory_bandwidth: 8000 GB/s
l2_cache: 126 MiB            # NVIDIA's Blackwell tuning guide
host_link: 225 GB/s          # NVLink-C2C: 450 GB/s for the two GPUs
power: 1200 W
transposes_fp8: true         # cuBLASLt takes every FP8 layout from Blackwell on
probed_training_rate: 0.98   # derived: the H100's, whose tables are sustained as the probe's are
training_rate: 0.814         # fitted to whole runs
fp4_training_rate: 1.07      # fitted to whole runs

kernels:
  basis: GEMMs fitted to published inference benchmarks, attention to SimuMax's timings of a B200; the rest derived
  backing: measured
  reference_power: 1200 W
  table_includes: cast   # the published FP8 and FP4 rows also quantise their input
  gemm:
    # Fitted to hardware/measurements/gemm-published.csv. Its rows are short bursts.
    # The misaligned rates are derived: the H100's TFLOP/s and a fifth more, as the same old kernels run.
    bf16: {sustained: 0.716, operand_cost: 0.482, output_cost: 0.306, spill_cost: 0.0885, tile_rate: 0.902,
           tile_feed: 59.6, bandwidth: 0.795, tile: 0.468 us, split: 2.01 us, fixed: 2.88 us, even_rate: 0.14,
           odd_rate: 0.078, odd_output: 17}
    fp8: {sustained: 0.711, operand_cost: 0.936, output_cost: 0.364, spill_cost: 0.0488, tile_rate: 1.02,
          tile_feed: 60.2, bandwidth: 0.647, tile: 1.09 us, split: 2.47 us, fixed: 3.34 us, cast_bytes: 9.64,
          cast_fixed: 12.3 us}
    fp8-block: {sustained: 0.727, operand_cost: 0.643, output_cost: 0.405, spill_cost: 0.223,
                tile_rate: 0.916, tile_feed: 62.6, bandwidth: 0.817, tile: 1.59 us, split: 1.96 us,
                fixed: 3.09 us, cast_bytes: 4.19, cast_fixed: 3.21 us}
    nvfp4: {sustained: 0.696, operand_cost: 0.279, output_cost: 1.23, spill_cost: 0.0549, tile_rate: 0.649,
            tile_feed: 101, bandwidth: 0.622, tile: 1.13 us, split: 2.57 us, fixed: 3.11 us, cast_bytes: 6.07,
            cast_fixed: 4.16 us}
    # Derived. Block scales are assumed to cost MXFP8 5%.
    mxfp8: {like: fp8, sustained: 0.676}
    fp16: {like: bf16}
    tf32: {like: bf16, even_rate: 0.14, odd_rate: 0.14, odd_output: 0.3}
    fp32: {like: bf16, sustained: 0.9, tile_rate: 0.8, tile_feed: 24, even_rate: 0.72, odd_rate: 0.72, odd_output: 0.3}
  flash:    # derived: the B200's, times the ratio of the two cards' sustained BF16 fractions
    forward: {rate: 0.48, wide: 0.879, tail: 0.269, traffic: 0.337, fixed: 4.87 us, narrow: 0.7, widest: 0.8}
    backward: {rate: 0.412, wide: 0.791, tail: 0.18, traffic: 0.392, fixed: 4.71 us, narrow: 0.7, widest: 0.8}
  flash2:   # derived: the H100's TFLOP/s and a tenth more, as it uses none of Blackwell's instructions
    forward: {rate: 0.175, narrow: 0.87, tail: 0.94, traffic: 0.65}
    backward: {rate: 0.16, narrow: 0.88, tail: 0.6, traffic: 2.6}
  stream:   # derived: the H100's and H200's
    add: {bandwidth: 0.91, fixed: 1.9 us}
    copy: {like: add}
    rms_norm: {bandwidth: 0.72, fixed: 4.5 us}
    fused_adamw_fp32: {bandwidth: 0.76}
    host_to_device: {bandwidth: 0.8}
    device_to_host: {bandwidth: 0.8}
  overhead: {stream: 4.9 us, graph: 0.7 us, round_trip: 11 us, slice: 0.8 us, slice_pdl: 3.8 us}   # likewise
