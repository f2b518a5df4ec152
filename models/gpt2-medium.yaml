title: GPT-2 Medium 355M
aliases: [gpt2-355m]
source: gpt2-medium in github.com/karpathy/llm.c (train_gpt2.py)
layers: 24
hidden: 1024
heads: 16
ffn: 4096
vocab: 50257
max_positions: 1024
position: learned
gated: false
tied_embeddings: true
norm: layernorm
bias: true
recipe: {norm_epsilon: 1e-5, drops_out: true}
