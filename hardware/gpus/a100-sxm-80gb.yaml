name: a100-sxm-80gb
aliases: [a100, a100-80gb]
title: NVIDIA A100 SXM 80 GB
card: a100-sxm-80gb
source: NVIDIA's datasheet, dense rates, as tabulated in glennklockwood.com/garden/processors/A100
architecture: ampere
sms: 108
peak:
  fp32: 19.5 TFLOP/s
  tf32: 156 TFLOP/s
  bf16: 312 TFLOP/s
memory: 81920 MiB            # nvidia-smi
context_memory: 1200 MiB     # derived: some drivers show 669 MiB less, and a context takes about 530 more
memory_bandwidth: 2039 GB/s
l2_cache: 40 MiB             # NVIDIA's Ampere whitepaper
host_link: 32 GB/s           # PCIe 4 x16
power: 400 W
probed_training_rate: 0.98   # derived: the H100's, whose tables are sustained as the probe's are
training_rate: 1.01          # fitted to whole runs

kernels:
  basis: GEMMs fitted to published inference benchmarks, attention to FlashAttention-2's published rates; the rest derived
  backing: measured
  reference_power: 400 W
  gemm:
    # Fitted to hardware/measurements/gemm-published.csv. Its rows are short bursts.
    # The misaligned rates are assumed: the fallback kernels are only one generation older than the card.
    bf16: {sustained: 1, operand_cost: 0.113, output_cost: 1.52, spill_cost: 0.052, tile_rate: 0.858,
           tile_feed: 57.8, bandwidth: 0.932, tile: 1.5 us, split: 1.72 us, fixed: 8.48 us, even_rate: 0.5,
           odd_rate: 0.3, odd_output: 2}
    # Derived.
    fp16: {like: bf16}
    tf32: {like: bf16, even_rate: 0.68, odd_rate: 0.6, odd_output: 0.3}
    fp32: {like: bf16, sustained: 1.1, tile_rate: 0.96, tile_feed: 24, even_rate: 0.85, odd_rate: 0.85, odd_output: 0.3}
  # The H100's FlashAttention-2 constants, scaled to the twelve rates of that paper's A100 chart (arXiv 2307.08691).
  # It is also the best kernel for this card.
  flash:
    forward: {rate: 0.783, narrow: 0.848, tail: 1.61, traffic: 0.383, fixed: 7 us}
    backward: {rate: 0.676, narrow: 0.848, tail: 1.05, traffic: 1.69, fixed: 7 us}
  flash2:
    forward: {rate: 0.783, narrow: 0.848, tail: 1.61, traffic: 0.383, fixed: 7 us}
    backward: {rate: 0.676, narrow: 0.848, tail: 1.05, traffic: 1.69, fixed: 7 us}
  stream:   # derived: the H100's and H200's
    add: {bandwidth: 0.87, fixed: 2.5 us}   # assumed a little lower on HBM2e
    copy: {like: add}
    rms_norm: {bandwidth: 0.72, fixed: 4.5 us}
    fused_adamw_fp32: {bandwidth: 0.76}
    host_to_device: {bandwidth: 0.76}
    device_to_host: {bandwidth: 0.78}
  overhead: {stream: 4.9 us, graph: 0.7 us, round_trip: 11 us, slice: 0.8 us, slice_pdl: 3.8 us}   # likewise
