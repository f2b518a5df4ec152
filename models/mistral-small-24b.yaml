title: Mistral Small 3 24B
aliases: [mistral-small-24b-base-2501, mistral-small-24b-instruct-2501]
source: config.json of huggingface.co/unsloth/Mistral-Small-24B-Instruct-2501-GGUF
layers: 40
hidden: 5120
heads: 32
kv_heads: 8
head_dim: 128
ffn: 32768
vocab: 131072
max_positions: 32768
recipe: {norm_epsilon: 1e-5, rope_base: 100000000}
