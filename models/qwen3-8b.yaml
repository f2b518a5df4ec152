title: Qwen3 8B
source: Qwen3Config8B in github.com/NVIDIA-NeMo/NeMo
layers: 36
hidden: 4096
heads: 32
kv_heads: 8
head_dim: 128
ffn: 12288
vocab: 151936
max_positions: 40960
qk_norm: head
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
