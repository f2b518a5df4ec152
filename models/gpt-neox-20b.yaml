title: GPT-NeoX 20B
source: https://huggingface.co/EleutherAI/gpt-neox-20b/blob/main/config.json
layers: 44
hidden: 6144
heads: 64
ffn: 24576
vocab: 50432
max_positions: 2048
gated: false
norm: layernorm
bias: true
recipe: {norm_epsilon: 1e-5, rope_base: 10000, rope_share: 0.25, also: attention and MLP side by side}
