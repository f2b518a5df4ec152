title: DeepSeek-V3.2
source: https://huggingface.co/deepseek-ai/DeepSeek-V3.2/blob/main/config.json
layers: 61
hidden: 7168
vocab: 129280
ffn: 18432
max_positions: 163840
mtp_layers: 1
heads: 128
kv_lora_rank: 512
qk_nope_dim: 128
v_head_dim: 128
qk_rope_dim: 64
q_lora_rank: 1536
layer_kinds:
  F: {name: sparse layer, mixer: {kind: sparse_attention, index_heads: 64, index_head_dim: 128, index_top_k: 2048},
      feed_forward: mlp}
  S: {name: sparse MoE layer, mixer: {kind: sparse_attention, index_heads: 64, index_head_dim: 128,
      index_top_k: 2048}, feed_forward: experts}
layer_pattern: FFFSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSSS
experts: 256
top_k: 8
groups_per_token: 4
expert_groups: 8
expert_ffn: 2048
shared_expert_ffn: 2048
recipe: {norm_epsilon: 1e-06, rope_base: 10000, rope_factor: 40, yarn_positions: 4096, yarn_beta_fast: 32,
         yarn_mscale: 1.0, router_scale: 2.5, rope_scaling: yarn, router: sigmoid}
