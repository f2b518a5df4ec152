title: MiMo-V2-Flash
source: https://huggingface.co/XiaomiMiMo/MiMo-V2-Flash/blob/main/config.json
layers: 48
hidden: 4096
vocab: 152576
ffn: 16384
max_positions: 262144
heads: 64
kv_heads: 4
head_dim: 192
v_head_dim: 128
layer_kinds:
  F: {name: global layer, mixer: {kind: attention}, feed_forward: mlp}
  W: {name: windowed MoE layer, mixer: {kind: attention, kv_heads: 8, window: 128, sinks: true},
      feed_forward: experts}
  G: {name: global MoE layer, mixer: {kind: attention}, feed_forward: experts}
layer_pattern: FWWWWGWWWWWGWWWWWGWWWWWGWWWWWGWWWWWGWWWWWGWWWWWG
experts: 256
top_k: 8
expert_ffn: 2048
output_bias: false
mlp_bias: false
recipe: {norm_epsilon: 1e-05, rope_base: 5000000, rope_share: 0.334, router: sigmoid}
