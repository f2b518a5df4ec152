title: Qwen2.5 7B
aliases: [qwen25-7b]
source: https://huggingface.co/Qwen/Qwen2.5-7B/blob/main/config.json
layers: 28
hidden: 3584
heads: 28
kv_heads: 4
ffn: 18944
vocab: 152064
max_positions: 131072
qkv_bias: true
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
