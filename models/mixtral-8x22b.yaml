title: Mixtral 8x22B
aliases: [mixtral-8x22b-v0.1]
source: config.json of Mixtral 8x22B, as in github.com/ai-dynamo/aiconfigurator
layers: 56
hidden: 6144
heads: 48
kv_heads: 8
vocab: 32000
max_positions: 65536
experts: 8
top_k: 2
expert_ffn: 16384
recipe: {norm_epsilon: 1e-5, rope_base: 1000000}
