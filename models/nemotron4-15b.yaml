title: Nemotron-4 15B
aliases: [nemotron-15b]
source: Nemotron4Config15B in github.com/NVIDIA-NeMo/NeMo
layers: 32
hidden: 6144
heads: 48
kv_heads: 8
ffn: 24576
vocab: 256000
max_positions: 4096
gated: false
norm: layernorm
recipe: {norm_epsilon: 1e-5, rope_base: 10000, rope_share: 0.5, activation: relu2}
