title: Qwen2.5 3B
aliases: [qwen25-3b]
source: config.json of Qwen/Qwen2.5-3B, as in github.com/sgl-project/ome (testdata)
layers: 36
hidden: 2048
heads: 16
kv_heads: 2
ffn: 11008
vocab: 151936
max_positions: 32768
tied_embeddings: true
qkv_bias: true
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
