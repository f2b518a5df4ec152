title: GPT-2 Large 774M
aliases: [gpt2-774m]
source: https://huggingface.co/openai-community/gpt2-large/blob/main/config.json
layers: 36
hidden: 1280
heads: 20
ffn: 5120
vocab: 50257
max_positions: 1024
position: learned
gated: false
tied_embeddings: true
norm: layernorm
bias: true
recipe: {norm_epsilon: 1e-5, drops_out: true}
