title: Kimi K2.5
source: https://huggingface.co/moonshotai/Kimi-K2.5/blob/main/config.json
layers: 61
hidden: 7168
vocab: 163840
ffn: 18432
max_positions: 262144
vision: {layers: 27, hidden: 1152, heads: 16, ffn: 4304, patch: 14, merge: 2, image_size: 448, projector: [4608, 4608,
         7168], other_parameters: 5132272}
heads: 64
kv_lora_rank: 512
qk_nope_dim: 128
v_head_dim: 128
qk_rope_dim: 64
q_lora_rank: 1536
experts: 384
top_k: 8
expert_ffn: 2048
shared_expert_ffn: 2048
dense_layers: 1
recipe: {norm_epsilon: 1e-05, rope_base: 50000.0, rope_factor: 64.0, yarn_positions: 4096, yarn_beta_fast: 32.0,
         yarn_mscale: 1.0, router_scale: 2.827, rope_scaling: yarn, router: sigmoid}
