title: MiniMax-M2.5
aliases: [minimax-m2]
source: https://huggingface.co/MiniMaxAI/MiniMax-M2.5/blob/main/config.json
layers: 62
hidden: 3072
vocab: 200064
ffn: 1536
max_positions: 196608
heads: 48
kv_heads: 8
head_dim: 128
experts: 256
top_k: 8
expert_ffn: 1536
qk_norm: full
recipe: {norm_epsilon: 1e-06, rope_base: 5000000, router: sigmoid, rope_share: 0.5}
