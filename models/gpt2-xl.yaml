title: GPT-2 XL 1.5B
aliases: [gpt2-1.5b]
source: gpt2-xl in github.com/karpathy/llm.c (train_gpt2.py)
layers: 48
hidden: 1600
heads: 25
ffn: 6400
vocab: 50257
max_positions: 1024
position: learned
gated: false
tied_embeddings: true
norm: layernorm
bias: true
recipe: {norm_epsilon: 1e-5, drops_out: true}
