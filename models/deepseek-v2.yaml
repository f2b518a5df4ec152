title: DeepSeek-V2
aliases: [dsv2]
source: DeepSeekV2Config in github.com/NVIDIA-NeMo/NeMo; vocab and max_positions are V2-Lite's
layers: 60
hidden: 5120
heads: 128
ffn: 12288
vocab: 102400
max_positions: 163840
q_lora_rank: 1536
kv_lora_rank: 512
qk_nope_dim: 128
qk_rope_dim: 64
v_head_dim: 128
experts: 160
top_k: 6
expert_groups: 8
groups_per_token: 3
expert_ffn: 1536
shared_expert_ffn: 3072
dense_layers: 1
recipe: {norm_epsilon: 1e-6, rope_base: 10000, rope_scaling: yarn, rope_factor: 40, yarn_mscale: 0.707,
         router: softmax-first, router_scale: 16}
