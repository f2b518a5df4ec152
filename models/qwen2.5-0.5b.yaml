title: Qwen2.5 0.5B
aliases: [qwen25-0.5b]
source: config.json of Qwen/Qwen2.5-0.5B, as in github.com/sgl-project/ome (testdata)
layers: 24
hidden: 896
heads: 14
kv_heads: 2
ffn: 4864
vocab: 151936
max_positions: 32768
tied_embeddings: true
qkv_bias: true
recipe: {norm_epsilon: 1e-6, rope_base: 1000000}
