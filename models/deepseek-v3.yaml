title: DeepSeek-V3
aliases: [dsv3, deepseek-v3-671b, deepseek-v3.1, deepseek-r1]
source: https://huggingface.co/deepseek-ai/DeepSeek-V3/blob/main/config.json
layers: 61
hidden: 7168
heads: 128
ffn: 18432
vocab: 129280
max_positions: 163840
q_lora_rank: 1536
kv_lora_rank: 512
qk_nope_dim: 128
qk_rope_dim: 64
v_head_dim: 128
experts: 256
top_k: 8
expert_groups: 8
groups_per_token: 4
expert_ffn: 2048
shared_expert_ffn: 2048
dense_layers: 3
mtp_layers: 1
recipe: {norm_epsilon: 1e-6, rope_base: 10000, rope_scaling: yarn, rope_factor: 40, yarn_mscale: 1,
         router: sigmoid, router_scale: 2.5}
