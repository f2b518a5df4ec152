title: Qwen3 1.7B
source: Qwen3Config1P7B in github.com/NVIDIA-NeMo/NeMo
layers: 28
hidden: 2048
heads: 16
kv_heads: 8
head_dim: 128
ffn: 6144
vocab: 151936
max_positions: 40960
tied_embeddings: true
qk_norm: head
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
