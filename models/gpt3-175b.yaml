title: GPT-3 175B
aliases: [gpt3, gpt-175b]
source: GPTConfig175B in github.com/NVIDIA-NeMo/NeMo, with GPT-2's vocabulary; full attention in every layer
layers: 96
hidden: 12288
heads: 96
ffn: 49152
vocab: 50257
max_positions: 2048
position: learned
gated: false
tied_embeddings: true
norm: layernorm
bias: true
recipe: {norm_epsilon: 1e-5}
