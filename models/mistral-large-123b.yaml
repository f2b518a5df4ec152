title: Mistral Large 2 123B
aliases: [mistral-large-2, mistral-large-instruct-2407]
source: MistralNeMoConfig123B in github.com/NVIDIA-NeMo/NeMo; vocab from litgpt's config.py
layers: 88
hidden: 12288
heads: 96
kv_heads: 8
ffn: 28672
vocab: 32768
max_positions: 131072
recipe: {norm_epsilon: 1e-5, rope_base: 1000000}
