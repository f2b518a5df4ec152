title: Mistral 7B v0.1
aliases: [mistral-7b-v0.1]
source: https://huggingface.co/mistralai/Mistral-7B-v0.1/blob/main/config.json
layers: 32
hidden: 4096
heads: 32
kv_heads: 8
ffn: 14336
vocab: 32000
max_positions: 32768
sliding_window: 4096
recipe: {norm_epsilon: 1e-5, rope_base: 10000}
