title: Qwen3 4B
source: Qwen3Config4B in github.com/NVIDIA-NeMo/NeMo
layers: 36
hidden: 2560
heads: 32
kv_heads: 8
head_dim: 128
ffn: 9728
vocab: 151936
max_positions: 40960
tied_embeddings: true
qk_norm: head
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
