title: Llama 3.1 405B
aliases: [llama405b, llama3-405b, llama31-405b]
source: https://huggingface.co/meta-llama/Llama-3.1-405B/blob/main/config.json
layers: 126
hidden: 16384
heads: 128
kv_heads: 8
ffn: 53248
vocab: 128256
max_positions: 131072
recipe: {norm_epsilon: 1e-5, rope_base: 500000, rope_scaling: llama3, rope_factor: 8}
