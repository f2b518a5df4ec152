title: Llama 3.1 70B
aliases: [llama70b, llama3-70b, llama31-70b, llama3.3-70b]
source: https://huggingface.co/meta-llama/Llama-3.1-70B/blob/main/config.json
layers: 80
hidden: 8192
heads: 64
kv_heads: 8
ffn: 28672
vocab: 128256
max_positions: 131072
recipe: {norm_epsilon: 1e-5, rope_base: 500000, rope_scaling: llama3, rope_factor: 8}
