title: Kimi K2
aliases: [kimi-k2-1t]
source: https://huggingface.co/moonshotai/Kimi-K2-Instruct/blob/main/config.json
layers: 61
hidden: 7168
heads: 64
ffn: 18432
vocab: 163840
max_positions: 131072
q_lora_rank: 1536
kv_lora_rank: 512
qk_nope_dim: 128
qk_rope_dim: 64
v_head_dim: 128
experts: 384
top_k: 8
expert_ffn: 2048
shared_expert_ffn: 2048
dense_layers: 1
recipe: {norm_epsilon: 1e-6, rope_base: 50000, rope_scaling: yarn, rope_factor: 32, yarn_mscale: 1,
         yarn_beta_fast: 1, router: sigmoid, router_scale: 2.827}
