title: Qwen3 14B
source: Qwen3Config14B in github.com/NVIDIA-NeMo/NeMo
layers: 40
hidden: 5120
heads: 40
kv_heads: 8
head_dim: 128
ffn: 17408
vocab: 151936
max_positions: 40960
qk_norm: head
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
