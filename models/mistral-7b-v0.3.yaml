title: Mistral 7B v0.3
aliases: [mistral-7b-instruct-v0.3]
source: Mistral-7B-v0.3 in github.com/Lightning-AI/litgpt (litgpt/config.py)
layers: 32
hidden: 4096
heads: 32
kv_heads: 8
ffn: 14336
vocab: 32768
max_positions: 32768
recipe: {norm_epsilon: 1e-5, rope_base: 1000000}
