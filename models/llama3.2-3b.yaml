title: Llama 3.2 3B
aliases: [llama3b, llama3-3b, llama32-3b]
source: Llama-3.2-3B in github.com/Lightning-AI/litgpt (litgpt/config.py), and NeMo's Llama32Config3B
layers: 28
hidden: 3072
heads: 24
kv_heads: 8
ffn: 8192
vocab: 128256
max_positions: 131072
tied_embeddings: true
recipe: {norm_epsilon: 1e-5, rope_base: 500000, rope_scaling: llama3, rope_factor: 32}
