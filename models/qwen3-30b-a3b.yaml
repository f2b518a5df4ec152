title: Qwen3 30B-A3B
aliases: [qwen3-30b]
source: https://huggingface.co/Qwen/Qwen3-30B-A3B/blob/main/config.json
layers: 48
hidden: 2048
heads: 32
kv_heads: 4
head_dim: 128
ffn: 6144
vocab: 151936
max_positions: 40960
qk_norm: head
experts: 128
top_k: 8
expert_ffn: 768
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
