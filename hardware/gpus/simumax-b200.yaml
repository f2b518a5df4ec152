# The DGX B200 of SimuMax's validation runs (github.com/MooreThreads/SimuMax). Its training GEMMs run about
# a quarter below the rates that NVIDIA's inference benchmarks publish for the card.
extends: b200
name: simumax-b200
title: NVIDIA B200 as SimuMax measured it
training_rate: 0.916         # fitted to whole runs

kernels:
  basis: BF16 GEMMs and attention fitted to SimuMax's timings of this machine; the rest derived
  table_includes: fp32-accumulation   # its tn rows add into the gradient buffer
  gemm:
    # Fitted to hardware/measurements/gemm-published.csv: training GEMMs through Transformer Engine.
    bf16: {sustained: 0.523, operand_cost: 0.233, output_cost: 0.547, spill_cost: 0.128, tile_rate: 0.826,
           tile_feed: 54.9, bandwidth: 0.587, tile: 1.92 us, split: 2.69 us, fixed: 4.51 us}
    # Derived: the B200's, slowed as much as BF16 is.
    fp8: {sustained: 0.52}
    fp8-block: {sustained: 0.494}
    mxfp8: {sustained: 0.494}
    nvfp4: {sustained: 0.409}
