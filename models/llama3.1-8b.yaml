title: Llama 3.1 8B
aliases: [llama8b, llama3-8b, llama31-8b]
source: https://huggingface.co/meta-llama/Llama-3.1-8B/blob/main/config.json
layers: 32
hidden: 4096
heads: 32
kv_heads: 8
ffn: 14336
vocab: 128256
max_positions: 131072
recipe: {norm_epsilon: 1e-5, rope_base: 500000, rope_scaling: llama3, rope_factor: 8}
