title: Qwen3 32B
source: https://huggingface.co/Qwen/Qwen3-32B/blob/main/config.json
layers: 64
hidden: 5120
heads: 64
kv_heads: 8
head_dim: 128
ffn: 25600
vocab: 151936
max_positions: 40960
qk_norm: head
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
