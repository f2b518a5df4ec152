title: DeepSeek-V4-Flash
source: https://huggingface.co/deepseek-ai/DeepSeek-V4-Flash/blob/main/config.json
layers: 43
hidden: 4096
vocab: 129280
residual_streams: 4
max_positions: 1048576
mtp_layers: 1
heads: 64
kv_heads: 1
head_dim: 512
layer_kinds:
  W: {name: windowed MoE layer, mixer: {kind: compressed_attention, query_rank: 1024, output_groups: 8,
      output_rank: 1024, window: 128}, feed_forward: experts}
  C: {name: compressed sparse MoE layer, mixer: {kind: compressed_attention, query_rank: 1024, output_groups: 8,
      output_rank: 1024, window: 128, compression: 4, index_heads: 64, index_head_dim: 128, index_top_k: 512},
      feed_forward: experts}
  H: {name: heavily compressed MoE layer, mixer: {kind: compressed_attention, query_rank: 1024, output_groups: 8,
      output_rank: 1024, window: 128, compression: 128}, feed_forward: experts}
layer_pattern: WWCHCHCHCHCHCHCHCHCHCHCHCHCHCHCHCHCHCHCHCHC
experts: 256
top_k: 6
expert_ffn: 2048
shared_expert_ffn: 2048
recipe: {norm_epsilon: 1e-06, rope_base: 10000, rope_factor: 16, yarn_positions: 65536, yarn_beta_fast: 32,
         router_scale: 1.5, rope_scaling: yarn,
         also: a square-root router and clamped activations and hashed routing in its first layers}
