title: Qwen2.5 72B
aliases: [qwen25-72b]
source: config.json of Qwen/Qwen2.5-72B, as in github.com/sgl-project/ome (testdata)
layers: 80
hidden: 8192
heads: 64
kv_heads: 8
ffn: 29568
vocab: 152064
max_positions: 131072
qkv_bias: true
recipe: {norm_epsilon: 1e-5, rope_base: 1000000}
