title: Llama 3.2 1B
aliases: [llama1b, llama3-1b, llama32-1b]
source: https://huggingface.co/meta-llama/Llama-3.2-1B/blob/main/config.json
layers: 16
hidden: 2048
heads: 32
kv_heads: 8
ffn: 8192
vocab: 128256
max_positions: 131072
tied_embeddings: true
recipe: {norm_epsilon: 1e-5, rope_base: 500000, rope_scaling: llama3, rope_factor: 32}
