name: b200
title: NVIDIA B200 180 GB
card: b200
source: github.com/NVIDIA/dgxc-benchmarking (peak throughput) and github.com/stas00/ml-engineering (compute/accelerator), dense rates
architecture: blackwell
sms: 148
peak:
  fp32: 80 TFLOP/s
  tf32: 1125 TFLOP/s
  bf16: 2250 TFLOP/s
  fp8: 4500 TFLOP/s
  mxfp8: 4500 TFLOP/s
  nvfp4: 9000 TFLOP/s
memory: 183359 MiB           # nvidia-smi: 179.1 GiB, not the 192 GB first announced
context_memory: 1350 MiB     # derived: PyTorch sees 729 MiB less, and a context takes about 620 more
memory_bandwidth: 7700 GB/s  # dgxc-benchmarking; others print 8000
l2_cache: 126 MiB            # NVIDIA's Blackwell tuning guide
host_link: 64 GB/s           # PCIe 5 x16 in a DGX B200
power: 1000 W
transposes_fp8: true         # cuBLASLt takes every FP8 layout from Blackwell on
probed_training_rate: 0.98   # derived: the H100's, whose tables are sustained as the probe's are
training_rate: 0.849          # fitted to whole runs
fp4_training_rate: 1.07      # fitted to whole runs

kernels:
  basis: GEMMs fitted to published inference benchmarks, attention to SimuMax's timings; the rest derived
  backing: measured
  reference_power: 1000 W
  table_includes: cast   # the published FP8 and FP4 rows also quantise their input
  gemm:
    # Fitted to hardware/measurements/gemm-published.csv. Its rows are short bursts.
    # The misaligned rates are derived: the H100's TFLOP/s and a fifth more, as the same old kernels run.
    bf16: {sustained: 0.767, operand_cost: 0.453, output_cost: 0.354, spill_cost: 0.131, tile_rate: 0.837,
           tile_feed: 57.8, bandwidth: 0.818, tile: 0.315 us, split: 1.96 us, fixed: 2.8 us, even_rate: 0.14,
           odd_rate: 0.078, odd_output: 17}
    fp8: {sustained: 0.762, operand_cost: 0.422, output_cost: 0.391, spill_cost: 0.327, tile_rate: 0.914,
          tile_feed: 53.5, bandwidth: 0.685, tile: 0.585 us, split: 2.34 us, fixed: 2.9 us, cast_bytes: 9.14,
          cast_fixed: 13.1 us}
    fp8-block: {sustained: 0.725, operand_cost: 0.322, output_cost: 0.54, spill_cost: 0.388, tile_rate: 0.93,
                tile_feed: 66.8, bandwidth: 0.834, tile: 1.24 us, split: 1.92 us, fixed: 4.62 us,
                cast_bytes: 3.81, cast_fixed: 2.06 us}
    nvfp4: {sustained: 0.599, operand_cost: 0.223, output_cost: 1.28, spill_cost: 0.0765, tile_rate: 0.658,
            tile_feed: 97.5, bandwidth: 0.626, tile: 0.783 us, split: 2.56 us, fixed: 3.35 us,
            cast_bytes: 5.74, cast_fixed: 4.78 us}
    # Derived. Block scales are assumed to cost MXFP8 5%.
    mxfp8: {like: fp8, sustained: 0.724}
    fp16: {like: bf16}
    tf32: {like: bf16, even_rate: 0.14, odd_rate: 0.14, odd_output: 0.3}
    fp32: {like: bf16, sustained: 0.9, tile_rate: 0.8, tile_feed: 24, even_rate: 0.72, odd_rate: 0.72, odd_output: 0.3}
  flash:    # cuDNN: fitted to attention-published.csv, but for widest, which is assumed, and narrow, which is
            # derived: softmax already sets the pace at 128, so a head half as wide takes as long
    forward: {rate: 0.515, wide: 0.879, tail: 0.269, traffic: 0.337, fixed: 4.87 us, narrow: 0.5, widest: 0.8}
    backward: {rate: 0.441, wide: 0.791, tail: 0.18, traffic: 0.392, fixed: 4.71 us, narrow: 0.5, widest: 0.8}
  flash2:   # derived: the H100's TFLOP/s and a tenth more, as it uses none of Blackwell's instructions
    forward: {rate: 0.18, narrow: 0.87, tail: 0.94, traffic: 0.65}
    backward: {rate: 0.165, narrow: 0.88, tail: 0.6, traffic: 2.6}
  stream:   # derived: the H100's and H200's
    add: {bandwidth: 0.91, fixed: 1.9 us}
    copy: {like: add}
    rms_norm: {bandwidth: 0.72, fixed: 4.5 us}
    fused_adamw_fp32: {bandwidth: 0.76}
    host_to_device: {bandwidth: 0.7}
    device_to_host: {bandwidth: 0.78}
  overhead: {stream: 4.9 us, graph: 0.7 us, round_trip: 11 us, slice: 0.8 us, slice_pdl: 3.8 us}   # likewise
