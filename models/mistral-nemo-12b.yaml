title: Mistral NeMo 12B
aliases: [mistral-nemo, mistral-nemo-base-2407, mistral-nemo-instruct-2407]
source: config.json of huggingface.co/1024m/H-Mistral-Nemo-00-fp16, and NeMo's MistralNeMoConfig12B
layers: 40
hidden: 5120
heads: 32
kv_heads: 8
head_dim: 128
ffn: 14336
vocab: 131072
max_positions: 131072
recipe: {norm_epsilon: 1e-5, rope_base: 1000000}
