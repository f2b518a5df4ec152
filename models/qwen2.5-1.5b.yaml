title: Qwen2.5 1.5B
aliases: [qwen25-1.5b]
source: config.json of Qwen/Qwen2.5-1.5B, as in github.com/sgl-project/ome (testdata)
layers: 28
hidden: 1536
heads: 12
kv_heads: 2
ffn: 8960
vocab: 151936
max_positions: 131072
tied_embeddings: true
qkv_bias: true
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
