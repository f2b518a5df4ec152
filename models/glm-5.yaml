title: GLM-5
source: https://huggingface.co/zai-org/GLM-5/blob/main/config.json
layers: 78
hidden: 6144
vocab: 154880
ffn: 12288
max_positions: 202752
mtp_layers: 1
heads: 64
kv_lora_rank: 512
qk_nope_dim: 192
v_head_dim: 256
qk_rope_dim: 64
q_lora_rank: 2048
layer_kinds:
  F: {name: sparse layer, mixer: {kind: sparse_attention, index_heads: 32, index_head_dim: 128, index_top_k: 2048},
      feed_forward: mlp}
  S: {name: sparse MoE layer, mixer: {kind: sparse_attention, index_heads: 32, index_head_dim: 128,
      index_top_k: 2048}, feed_forward: experts}
layer_pattern: FFFSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSS
experts: 256
top_k: 8
expert_ffn: 2048
shared_expert_ffn: 2048
recipe: {norm_epsilon: 1e-05, rope_base: 1000000, router_scale: 2.5, router: sigmoid}
