title: Phi-3 Mini 3.8B
aliases: [phi3-mini-128k]
source: https://huggingface.co/microsoft/Phi-3-mini-128k-instruct/blob/main/config.json
layers: 32
hidden: 3072
heads: 32
ffn: 8192
vocab: 32064
max_positions: 131072
recipe: {norm_epsilon: 1e-5, rope_base: 10000, rope_scaling: other}
