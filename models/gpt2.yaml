title: GPT-2 124M
aliases: [gpt2-small, gpt2-124m]
source: gpt2 in github.com/karpathy/llm.c (train_gpt2.py)
layers: 12
hidden: 768
heads: 12
ffn: 3072
vocab: 50257
max_positions: 1024
position: learned
gated: false
tied_embeddings: true
norm: layernorm
bias: true
recipe: {norm_epsilon: 1e-5, drops_out: true}
