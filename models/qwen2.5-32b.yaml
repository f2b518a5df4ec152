title: Qwen2.5 32B
aliases: [qwen25-32b]
source: config.json of Qwen/Qwen2.5-32B, as in github.com/sgl-project/ome (testdata)
layers: 64
hidden: 5120
heads: 40
kv_heads: 8
ffn: 27648
vocab: 152064
max_positions: 131072
qkv_bias: true
recipe: {norm_epsilon: 1e-5, rope_base: 1000000}
